import { expect, test } from 'vitest';
import { cacheReport } from '#server/insights/cache.ts';
import { contextBreakdown } from '#server/insights/context.ts';
import { footprint } from '#server/insights/footprint.ts';
import { splitSections } from '#server/insights/sections.ts';
import { getRun } from '#server/store/runs.ts';
import { scratchUser } from '#test/support/cli.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';
import { MINUTE, sized, startScriptedRun } from '../signals/scripted-run.ts';

const tool = (name, tokens, more = {}) => ({ name, description: 'word'.repeat(tokens), input_schema: {}, ...more });
const TAKES_SYSTEM_ROLE = 'claude-opus-4-8';
const SKILLS =
  'The following skills are available for use:\n\n- tidy: Tidies.\nAnd more.\n- pdf:fill: Fills forms.\n\nToday is Monday.';

test("context: names each part, and adds up to the provider's count", async () => {
  const user = scratchUser();
  const scripted = await startScriptedRun({ home: user.home });
  const memory = `<system-reminder>\nContents of /srv/shop/CLAUDE.md (project instructions):\n\n${'Rule.\n'.repeat(900)}</system-reminder>`;
  scripted.body.tools.push(
    tool('mcp__github__search', 3000),
    tool('mcp__github__merge', 1000),
    tool('mcp__idle__x', 5000, { defer_loading: true }),
  );
  scripted.body.model = TAKES_SYSTEM_ROLE;
  scripted.body.messages = [
    { role: 'user', content: [memory, '# AGENTS.md is what I want changed'].map((text) => ({ type: 'text', text })) },
    { role: 'system', content: SKILLS },
  ];
  await scripted.turns({ shell: 'cat big.log', output: 'line\n'.repeat(8000) }, { shell: 'ls' }, sized(31_001));

  const { tokens, parts, estimated } = await user.json(['context', scripted.run.id]);
  const items = Object.fromEntries(parts.map((part) => [part.category, part.items.map(({ name }) => name)]));
  expect([tokens, parts.reduce((sum, part) => sum + part.tokens, 0), estimated]).toEqual([31_001, 31_001, true]);
  expect(Object.keys(items).slice(0, 3)).toEqual(['tool-results', 'mcp', 'memory']);
  expect(items).toMatchObject({ mcp: ['github'], memory: ['/srv/shop/CLAUDE.md'], skills: ['tidy', 'pdf:fill'] });
  expect(items['tool-results'][0]).toBe('Bash(cat big.log)');
  expect((await user.run(['context', scripted.run.id])).stdout).toMatch(/MCP servers +~8\.\dK +26%/);

  const first = contextBreakdown(scripted.store, getRun(scripted.store, scripted.run.id), 1);
  expect(first.parts.map(({ category }) => category)).not.toContain('tool-results');
  expect((await user.json(['context', scripted.run.id, '--at', String(first.seq)])).turnId).toBe(1);
  expect((await user.json(['context', scripted.run.id, '--at', '999'])).error.code).toBe('no-such-turn');
});

test.each([
  ['claude', 'Contents of /srv/AGENTS.md (project instructions):\n\n# Shop\n', '</system-reminder>'],
  ['grok', '<always_applied_workspace_rule name="/srv/AGENTS.md">\n# Shop\n', '</always_applied_workspace_rules>'],
  ['opencode', 'Instructions from: /srv/AGENTS.md\n# Shop\n\n', 'Skills provide specialized instructions.'],
])("context: a memory file ends where %s's own text goes on", (_agent, file, after) => {
  const sections = splitSections(`Before.\n${file}${after}\nMore.`, { category: 'system', name: 'rest' });
  expect([...sections].map(([{ name }, text]) => [name, text])).toEqual([
    ['rest', `Before.\n${after}\nMore.\n`],
    ['/srv/AGENTS.md', file],
  ]);
});

test("context: a transcript's turn says why it has no parts", () => {
  const store = scratchStore();
  const run = seedRun(store, { kind: 'transcript' });
  run.turn({ source: 'transcript', dialect: null });
  expect(contextBreakdown(store, run)).toMatchObject({
    tokens: 1000,
    parts: [],
    unavailable: expect.stringContaining('transcript'),
  });
});

test('cache: each miss with its cause, the place of the change, and its cost', async () => {
  const user = scratchUser();
  const scripted = await startScriptedRun({ home: user.home });
  const { body } = scripted;
  const changes = [
    () => body.tools.push(tool('mcp__notes__find', 10)),
    () => Object.assign(body, { system: 'Be brief.\nToday is Tuesday.' }),
    () => Object.assign(body.messages[2], { content: 'Cleared.' }),
    () => {},
    () => Object.assign(body, { model: 'claude-sonnet-4-5' }),
  ];
  await scripted.turns(sized(80_000), sized(80_000, 80_000));
  for (const change of changes) {
    change();
    await scripted.turns(sized(80_000), sized(80_000, 80_000));
  }
  body.messages = [{ role: 'user', content: 'A summary.' }];
  await scripted.turn(sized(20_000, 10_000));

  const { misses, extra } = await user.json(['cache', scripted.run.id]);
  expect(misses.map(({ cause, detail, extra }) => [cause, detail, Number(extra.costUsd.toFixed(4))])).toEqual([
    ['tools', 'the tools changed: added mcp__notes__find', 0.092],
    ['system', 'the system prompt changed at line 2: "" became "Today is Tuesday."', 0.092],
    ['history', 'message 3 of 11 changed at line 1: "Go on." became "Cleared."', 0.092],
    ['unknown', 'the request did not change: the provider dropped it', 0.092],
    ['model', 'the model changed from claude-haiku-4-5 to claude-sonnet-4-5', 0.276],
    ['compaction', 'the conversation was compacted', 0.0345],
  ]);
  expect(extra).toEqual({ costUsd: 0.6785, confidence: 'exact' });
  expect((await user.run(['cache', scripted.run.id])).stdout).toContain('6 misses cost $0.68 extra');
});

test('cache: a session resumed past the lifetime misses, and a subagent starting afresh does not', () => {
  const store = scratchStore();
  const written = { sessionId: 's', usage: { cacheWrite5m: 50_000 } };
  seedRun(store, { startedAt: 1e12 }).turn(written);
  const resumed = seedRun(store, { startedAt: 1e12 + 20 * MINUTE });
  resumed.turn(written);
  resumed.turn({ ...written, lane: { kind: 'subagent', id: 'x', label: null } });
  resumed.turn({ sessionId: 's', model: 'no-such-model', usage: { input: 50_000 } });
  expect(cacheReport(store, getRun(store, resumed.id))).toMatchObject({
    misses: [
      { cause: 'idle', detail: "idle for 20m, past the cache's 5m", tokens: 50_000 },
      { cause: 'model', extra: { costUsd: null } },
    ],
    extra: { confidence: 'partial' },
  });
});

test('cache: a miss names every change, and an idle gap beside them', async () => {
  const scripted = await startScriptedRun();
  await scripted.turn(sized(80_000));
  scripted.body.tools.push(tool('mcp__notes__find', 10));
  scripted.body.system += '\nUse tabs.';
  await scripted.turn(sized(80_000));
  const miss = () => cacheReport(scripted.store, getRun(scripted.store, scripted.run.id)).misses[0];
  const changes = /the tools changed: added mcp__notes__find; and the system prompt changed .*Use tabs/;

  expect(miss()).toMatchObject({ cause: 'tools', detail: expect.stringMatching(changes) });
  scripted.store.run('UPDATE turns SET started_at = started_at - ? WHERE id = 1', 6 * MINUTE);
  expect(miss()).toMatchObject({ cause: 'idle', detail: expect.stringMatching(changes) });
});

test('footprint: only observes under five sessions, and then suggests', async () => {
  const user = scratchUser();
  const scripted = await startScriptedRun({ home: user.home, project: user.cwd });
  const wide = ['a', 'b', 'c', 'd'].map((name) => tool(`mcp__wide__${name}`, 500));
  scripted.body.tools.push(
    tool('mcp__idle__x', 4000),
    tool('mcp__busy__x', 3000),
    ...wide,
    tool('mcp__lazy__x', 900, { defer_loading: true }),
  );
  scripted.body.model = TAKES_SYSTEM_ROLE;
  async function session(...calls) {
    scripted.session += '+';
    scripted.body.messages = [
      { role: 'user', content: 'Go.' },
      { role: 'system', content: SKILLS },
    ];
    await scripted.turn(sized(20_000));
    for (const [name, input = {}] of calls) await scripted.turn({ tool: { name, input }, ...sized(20_000, 20_000) });
  }
  const verdicts = ({ capabilities }) => Object.fromEntries(capabilities.map(({ name, verdict }) => [name, verdict]));
  await session(['mcp__busy__x'], ['mcp__busy__x'], ['mcp__wide__a'], ['Skill', { skill: 'tidy' }]);
  for (const _ of [2, 3, 4]) await session(['mcp__busy__x']);
  const early = footprint(scripted.store, { project: user.cwd });
  expect(verdicts(early)).toMatchObject({ idle: 'observe', busy: 'observe', wide: 'observe', lazy: 'deferred' });
  expect(early.capabilities.filter(({ suggestion }) => suggestion)).toEqual([]);

  await session();
  const result = await user.json(['footprint']);
  const [idle, busy] = result.capabilities;
  expect(verdicts(result)).toMatchObject({ idle: 'defer', busy: 'keep', wide: 'filter', tidy: 'review' });
  expect(busy).toMatchObject({ eligibleSessions: 5, usedSessions: 4, calls: 5 });
  expect(result.capabilities.find(({ name }) => name === 'tidy')).toMatchObject({ kind: 'skill', calls: 1 });
  // Written five times at $6.25 a million, and read seven times at $0.50.
  expect(idle.cost).toEqual({
    costUsd: expect.closeTo((idle.tokens * (5 * 6.25 + 7 * 0.5)) / 1e6, 6),
    confidence: 'estimated',
  });
  expect((await user.run(['footprint', scripted.run.id])).stdout).toMatch(
    /idle \(claude\): Experimental: try deferring it.*\nclaude +mcp +idle /s,
  );
  const other = await startScriptedRun({ home: user.home, project: user.cwd, agent: 'opencode' });
  other.body.tools.push(tool('mcp__idle__x', 4000));
  await other.turn();
  const idlers = footprint(other.store, { project: user.cwd }).capabilities.filter(({ name }) => name === 'idle');
  expect(Object.fromEntries(idlers.map((each) => [each.agent, each.verdict]))).toEqual({
    claude: 'defer',
    opencode: 'observe',
  });
  expect(await user.json(['footprint', '--run', other.run.id])).toMatchObject({
    capabilities: [{ agent: 'opencode' }],
  });
  expect(footprint(scripted.store, { project: '/elsewhere' }).sessions).toBe(0);
  expect(footprint(scripted.store, { project: null, now: Date.now() + 8 * 24 * 60 * MINUTE }).sessions).toBe(0);
});

test('`last` is the last recorded run, and a newer transcript is named', async () => {
  const user = scratchUser();
  const place = { project: user.cwd, cwd: user.cwd };
  const scripted = await startScriptedRun({ home: user.home, ...place });
  await scripted.turn(sized(20_000));
  await scripted.end();
  const newer = seedRun(scripted.store, { kind: 'transcript', startedAt: Date.now() + MINUTE, ...place });
  newer.turn({ source: 'transcript' });

  const [context, cache, last, named] = await Promise.all(
    [['context'], ['cache'], ['footprint', 'last'], ['footprint', newer.id]].map((args) => user.run(args)),
  );
  expect(context.stdout).toMatch(new RegExp(`^${scripted.run.id}.*PART +TOKENS`, 's'));
  expect(cache.stdout).toContain(scripted.run.id);
  expect(last.stdout).toContain('Capability Footprint · 1 session');
  for (const { stderr } of [context, cache, last]) expect(stderr).toContain(`${newer.id} is newer`);
  expect(named.stdout).toContain('There is no recorded session in this run.');
});

test('a list of skills ends at the next heading, whose points are no skills', () => {
  const text = '### Available skills\n- tidy: Tidies.\n### How to use skills\n- Discovery: Look above.';
  const labels = [...splitSections(text, { category: 'system', name: 'rest' }).keys()];
  expect(labels.map(({ name }) => name)).toEqual(['rest', 'tidy']);
});
