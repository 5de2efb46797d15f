import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { AGENTS, agentUser, filesIn } from '#test/agents/replay/session.ts';
import { FAKE_KEYS } from '#test/support/agent-env.ts';
import { gitProject } from '#test/support/git-project.ts';

const RULE = 'Keep money in whole cents.';
const HOOKS = JSON.stringify({
  hooks: { UserPromptSubmit: [{ hooks: [{ type: 'command', command: 'sh scripts/hook.sh' }] }] },
});
const SKILL = '---\nname: zebra-sort\ndescription: Sorts the imports.\n---\nSort them.\n';
const FILES = {
  claude: { 'CLAUDE.md': RULE, '.claude/settings.json': HOOKS, '.claude/skills/zebra-sort/SKILL.md': SKILL },
  codex: { 'AGENTS.md': RULE, '.codex/hooks.json': HOOKS, '.agents/skills/zebra-sort/SKILL.md': SKILL },
  grok: { 'AGENTS.md': RULE, '.grok/hooks/note.json': HOOKS, '.grok/skills/zebra-sort/SKILL.md': SKILL },
};
const KEYS = { claude: 'ANTHROPIC_API_KEY', codex: 'CODEX_API_KEY', grok: 'XAI_API_KEY' };

/** A model that does the job well only if it has the rule. */
function obedient({ kind, index, body }) {
  if (kind !== 'main') return undefined;
  return index > 0
    ? { text: 'Done.' }
    : { shell: `echo ${JSON.stringify(body).includes(RULE) ? 'cents' : 'floats'} >> money.txt` };
}

test.each(AGENTS)(
  'a bad run of %s becomes a case that new instructions mend, in a fresh clone with an empty home',
  async (agent) => {
    const user = agentUser(agent);
    const project = gitProject(user.cwd);
    project.commit();
    project.write({ 'README.md': 'Not committed.\n' });
    const { runId } = await user.record(obedient);
    const verify = 'grep -q Not README.md && test "$(cat money.txt)" = cents && test -f hooked.txt';
    const { path } = await user.json(['check', 'add', runId, '--name', 'money', '--verify', verify]);
    // This stands for an edit by hand, and gives the case a second prompt.
    project.write({
      '.herdlens/checks/money.toml': readFileSync(path, 'utf8')
        .replace(/\]\n$/, '  "Once more",\n]\n')
        .replace('cat money', 'uniq money'),
    });
    project.commit({ 'README.md': 'Later code.\n' });
    project.commit({ ...FILES[agent], 'scripts/hook.sh': 'touch hooked.txt\n' });

    const [clone, home] = [join(user.root, 'clone'), join(user.root, 'ci-home')];
    project.git('clone', '--quiet', '.', clone);
    mkdirSync(home);
    const { requests } = await user.provide(obedient);
    const env = { HOME: home, HERDLENS_HOME: join(user.root, 'ci-lens'), [KEYS[agent]]: FAKE_KEYS[agent] };
    const before = filesIn(clone);
    const { stdout, exitCode } = await user.run(['check', '--yes', '--json', '--against', 'HEAD~1'], {
      cwd: clone,
      env,
    });

    const report = JSON.parse(stdout);
    expect(report.results, stdout).toMatchObject([
      { name: 'money', verdict: 'pass', model: expect.any(String), notes: [] },
    ]);
    expect(report.against.results).toMatchObject([{ verdict: 'fail' }]);
    expect(report.results[0].costUsd).toBeGreaterThan(0);
    expect(exitCode).toBe(0);
    const bodies = requests.filter(({ kind }) => kind === 'main').map(({ body }) => JSON.stringify(body));
    expect(bodies.findLast((body) => body.includes(RULE))).toMatch(/Make hello\.txt.*Once more/);
    for (const body of bodies) expect(body.includes('zebra-sort')).toBe(body.includes(RULE));
    expect(filesIn(clone)).toEqual(before);
    expect(Object.values(filesIn(home)).join()).not.toContain('trust');
  },
);
