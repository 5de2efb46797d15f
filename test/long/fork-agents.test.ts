import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { AGENTS, agentUser, filesIn, REPRODUCED } from '#test/agents/replay/session.ts';
import { FAKE_KEYS } from '#test/support/agent-env.ts';
import { startProvider } from '#test/support/provider.ts';

const OTHER_MODEL = { claude: 'claude-sonnet-5-6', codex: 'gpt-6.2-sol', grok: 'grok-4.5' };

const mainCalls = (requests) => requests.filter(({ kind }) => kind === 'main');
const steps = (user, second) => [
  { thinking: `In ${user.cwd}.`, shell: `echo one >> ${user.cwd}/log.txt; echo ran >> ${user.root}/outside.txt` },
  { shell: `echo ${second} >> ${user.cwd}/log.txt` },
  { text: 'Done.' },
];

async function seqAfter(user, runId, turns) {
  const { checkpoints } = await user.json(['checkpoints', runId]);
  return String(checkpoints.find(({ turn }) => turn === turns).seq);
}

/** On a WebSocket, a request holds only what follows the last answer. */
function historyOf([first, second]) {
  if (second.body.messages) return second.body.messages;
  return second.transport === 'http'
    ? second.body.input
    : [...first.body.input, ...first.response.output, ...second.body.input];
}

test.each(AGENTS)(
  'a fork of %s asks the new model with the recorded prefix, and runs no earlier tool',
  async (agent) => {
    const user = agentUser(agent);
    const { runId, requests } = await user.record(steps(user, 'two'));
    const before = [filesIn(user.cwd), user.transcripts()];
    const provider = await user.provide(steps(user, 'forked'));

    const from = await seqAfter(user, runId, 1);
    const result = await user.json(['replay', runId, '--from', from, '--model', OTHER_MODEL[agent], '--keep']);

    expect(result).toMatchObject({ mode: 'fork', verdict: 'finished', exitCode: 0, unmatched: 0 });
    const [{ body }, ...later] = mainCalls(provider.requests);
    expect(body.model).toBe(OTHER_MODEL[agent]);
    // Claude Code has another system prompt for each model, and Claude's thinking is bound to it.
    // A message's effort moves to the request.
    const fitted = (key, value) => {
      if (key === 'output_config') return undefined;
      return Array.isArray(value) ? value.filter(({ type }) => type !== 'thinking') : value;
    };
    expect(body.output_config?.effort).toBe(agent === 'claude' ? 'medium' : undefined);
    expect(body.messages ?? body.input).toEqual(JSON.parse(JSON.stringify(historyOf(mainCalls(requests))), fitted));
    expect(result.dropped).toEqual(agent === 'claude' ? ['thinking'] : []);
    expect(body).not.toHaveProperty('previous_response_id');
    expect(later).toHaveLength(1);
    expect(readFileSync(join(result.workspace, 'log.txt'), 'utf8')).toBe('one\nforked\n');
    expect(readFileSync(join(user.root, 'outside.txt'), 'utf8')).toBe('ran\n');
    expect([filesIn(user.cwd), user.transcripts()]).toEqual(before);
  },
);

test('a fork of Claude Code finishes on a Chat Completions gateway, and can be forked and replayed', async () => {
  const user = agentUser('claude');
  const { runId } = await user.record(steps(user, 'two'));
  const gateway = await startProvider({ script: steps(user, 'forked') });
  onTestFinished(gateway.close);
  await user.json(['gateway', gateway.url, '--key', 'gateway-key', '--no-check']);

  const first = await user.json(['fork', runId, '--from', await seqAfter(user, runId, 1), '--model', 'qwen3-coder']);
  expect(first).toMatchObject({
    verdict: 'finished',
    exitCode: 0,
    liveCalls: 2,
    changes: [{ path: 'log.txt', insertions: 1 }],
  });
  expect(first.dropped).toContain('thinking');

  const second = await user.json(['fork', first.runId, '--prompt', 'And again', '--keep']);
  expect(readFileSync(join(second.workspace, 'log.txt'), 'utf8')).toBe('one\nforked\none\nforked\n');
  expect(JSON.stringify(gateway.requests[2].body.messages)).toMatch(
    /Make hello\.txt.*echo one.*echo forked.*Done\..*And again/,
  );
  for (const { path, headers, body } of gateway.requests) {
    expect([path, headers.authorization, body.model]).toEqual([
      '/v1/chat/completions',
      'Bearer gateway-key',
      'qwen3-coder',
    ]);
    expect(JSON.stringify([headers, body])).not.toContain(FAKE_KEYS.claude);
    expect(JSON.stringify(body)).not.toContain('workspaces');
  }

  await gateway.close();
  expect(await user.json(['replay', first.runId])).toMatchObject(REPRODUCED);
  expect(readFileSync(join(user.cwd, 'log.txt'), 'utf8')).toBe('one\ntwo\n');
});

test('a fork of Claude Code has its login and skills, and can edit a file that was read before the checkpoint', async () => {
  const user = agentUser('claude');
  const claudeAiOauth = { accessToken: 'made-up-token', expiresAt: 4e12, scopes: ['user:inference'] };
  writeFileSync(join(user.userHome, '.claude/.credentials.json'), JSON.stringify({ claudeAiOauth }));
  const skill = join(user.userHome, '.claude/skills/tidy');
  mkdirSync(skill, { recursive: true });
  writeFileSync(join(skill, 'SKILL.md'), '---\nname: tidy\ndescription: Tidies.\n---\nSort the imports.\n');
  user.env.ANTHROPIC_API_KEY = undefined;
  const file_path = join(user.cwd, 'README.md');
  const script = (text) => [
    { tool: { name: 'Read', input: { file_path } } },
    { tool: { name: 'Edit', input: { file_path, old_string: 'A project.', new_string: text } } },
    { tool: { name: 'Skill', input: { skill: 'tidy' } } },
    { text: 'Done.' },
  ];
  const { runId } = await user.record(script('The original.'));
  const { requests } = await user.provide(script('The fork.'));

  // Newer models are let off reading a file first.
  const from = ['--from', await seqAfter(user, runId, 1), '--model', 'claude-haiku-4-5'];
  const { workspace, runId: forkId } = await user.json(['fork', runId, ...from, '--keep']);

  expect(readFileSync(join(workspace, 'README.md'), 'utf8')).toBe('The fork.\n');
  expect(readFileSync(file_path, 'utf8')).toBe('The original.\n');
  expect(mainCalls(requests)[0].headers.authorization).toBe('Bearer made-up-token');
  expect(JSON.stringify(mainCalls(requests)[2].body)).toContain('Sort the imports.');
  expect(await user.json(['replay', forkId])).toMatchObject(REPRODUCED);
});
