// A long history is counted first, and gets its text later. Both must come out as one whole import does.
import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { agentById } from '#server/agents/registry.ts';
import { usage } from '#server/ledger/usage.ts';
import { search } from '#server/search/search.ts';
import { readExchange } from '#server/store/content.ts';
import { readEvents } from '#server/store/events.ts';
import { openDatabase } from '#server/store/sqlite.ts';
import { importProgress } from '#server/store/transcripts/unread.ts';
import { turnsOfRun } from '#server/store/turns.ts';
import { catchUpOnRun } from '#server/transcripts/catch-up.ts';
import { agentFolders, listTranscripts, rootsOf } from '#server/transcripts/files.ts';
import { importJobs, unreadIn } from '#server/transcripts/import.ts';
import { jobsFor, unreadFamilies } from '#server/transcripts/jobs.ts';
import { listRuns } from '#src/review/list.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';
import { fixtureFiles } from '#test/support/session-fixtures.ts';
import { bash, claudeSession, codexThread, jsonl, LONG_AGO, transcriptHome } from '#test/support/transcripts.ts';

const CASES = join(import.meta.dirname, '../../../fixtures/transcripts');

async function countUsage({ store, env }) {
  const { files } = listTranscripts(await rootsOf(agentFolders(store.home, env)));
  return importJobs(store, jobsFor(store, unreadIn(store, files).files, 'usage'), {});
}

const importedRuns = (store) =>
  listRuns(store, { all: true, cwd: '/' })
    .runs.filter(({ kind }) => kind === 'transcript')
    .sort((a, b) => a.id.localeCompare(b.id));

/** All that is answered without waiting for text. */
function ledgerOf({ store }) {
  const groupings = ['day,model', 'session', 'project,branch', 'agent,account'];
  return { runs: importedRuns(store), usage: groupings.map((by) => usage(store, { by, byLogin: true })) };
}

/** Less what depends on the order of insertion, and on each store's own key. */
function contentsOf({ store }) {
  const runs = importedRuns(store).map(({ id }) => ({
    turns: turnsOfRun(store, id).map((turn) => [turn, readExchange(store, turn)]),
    events: readEvents(store, id),
  }));
  const hits = search(store, { text: 'the', limit: 1000 }).hits.map(
    ({ runId, seq, half }) => `${runId} ${seq} ${half}`,
  );
  const isArbitrary = (key, value) => /^(id|turnId|digest)$/.test(key) && (key !== 'id' || typeof value === 'number');
  return JSON.parse(JSON.stringify([runs, hits.sort()], (key, value) => (isArbitrary(key, value) ? undefined : value)));
}

/** `stages` each write more of the history. The text is read only after the last. */
async function expectSameBothWays(stages, record = () => {}) {
  const twoPasses = transcriptHome();
  const whole = transcriptHome(scratchStore(), twoPasses.dir);
  for (const { store } of [twoPasses, whole]) record(store);
  for (const stage of stages) {
    stage(whole);
    expect(await countUsage(twoPasses)).toEqual(await whole.import());
    expect(ledgerOf(twoPasses)).toEqual(ledgerOf(whole));
  }
  expect(importProgress(twoPasses.store)).toMatchObject({ lacks: 'text' });
  expect(twoPasses.turns().filter(({ source, hasContent }) => source === 'transcript' && hasContent)).toEqual([]);
  await twoPasses.import();
  expect(importProgress(twoPasses.store)).toBeNull();
  expect(ledgerOf(twoPasses)).toEqual(ledgerOf(whole));
  // Files that grew in between have their subagents and prompts in another order, which is as right.
  if (stages.length === 1) expect(contentsOf(twoPasses)).toEqual(contentsOf(whole));
  return whole;
}

test.each(readdirSync(CASES))('%s comes out the same in two passes', async (name) => {
  const { folder } = agentById(JSON.parse(readFileSync(join(CASES, name, 'expected.json'), 'utf8')).kind);
  const whole = await expectSameBothWays([
    ({ dir }) => cpSync(join(CASES, name), join(dir, folder.name), { recursive: true }),
  ]);
  expect(whole.turns().length).toBeGreaterThan(0);
});

/** A database's fixture is the SQL that makes it. */
function writeSessions(home, name) {
  for (const [path, text] of fixtureFiles(name)) {
    if (!path.endsWith('.sql')) home.write(path, text);
    else {
      const db = openDatabase(home.write('.local/share/opencode/opencode.db', ''), 0);
      db.exec(`PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF; ${text}`);
      db.close();
    }
  }
}

test.each(readdirSync(join(CASES, '../sessions')))(
  'the real sessions of %s come out the same in two passes',
  async (name) => {
    const whole = await expectSameBothWays([(home) => writeSessions(home, name)]);
    expect(whole.totals().turns).toBeGreaterThan(0);
  },
);

const steps = fc.array(fc.constantFrom('prompt', 'tools', 'answer', 'error', 'compact', 'no ids'), { maxLength: 6 });
const threads = fc.array(
  fc.record({
    kind: fc.constantFrom('claude', 'subagent', 'resume', 'fork', 'btw', 'codex', 'codex fork', 'duplicate'),
    parent: fc.nat(),
    copied: fc.nat(),
    steps,
    isDeleted: fc.nat(5).map((n) => n === 0),
  }),
  { minLength: 2, maxLength: 6 },
);

function claudeSteps(s, list, tokens, fields) {
  const answer = (content, more) => s.answer(content, { input: tokens(), output: tokens(), ...more, ...fields });
  const makers = {
    prompt: () => [{ ...s.user(`Fix the ${tokens()}`), ...fields }],
    tools: (id = `t${tokens()}`) => [
      ...answer([{ type: 'text', text: 'See the files.' }, bash(id, 'ls')]),
      { ...s.result(id, 'the end'), ...fields },
    ],
    answer: () => answer('That is the lot.'),
    error: () => [s.line({ type: 'system', subtype: 'api_error', ...fields })],
    compact: () => [s.line({ type: 'system', subtype: 'compact_boundary', ...fields })],
    'no ids': () => answer('From the gateway.', { id: null, requestId: undefined }),
  };
  return ['prompt', 'tools', ...list].flatMap((step) => makers[step]());
}

function codexSteps(t, list, tokens) {
  return ['prompt', 'answer', ...list].flatMap((step) => {
    if (step === 'prompt') return t.message('user', `Fix the ${tokens()}`);
    if (step === 'compact') return t.line('compacted', {});
    if (step === 'error') return t.line('event_msg', { type: 'error', message: 'Overloaded' });
    const [said, { record, event }] = [t.message('assistant', 'That is the lot.'), t.usage(tokens(), 10)];
    return step === 'no ids' ? [said, event, event] : [said, record, event];
  });
}

/** Each thread that has a parent opens with a copy of some of its lines, marked as its agent marks them. */
function filesOf(specs) {
  let count = 1000;
  const tokens = () => count++;
  const files = [];
  for (const [index, { kind, parent: nth, copied, steps, isDeleted }] of specs.entries()) {
    const agent = kind.startsWith('codex') ? 'codex' : 'claude';
    const elders = files.filter((file) => file.agent === agent && file.isSession);
    const parent = elders[nth % elders.length];
    const copy = parent?.lines.slice(0, 1 + (copied % parent.lines.length)) ?? [];
    const [id, startAt] = [`00000000-0000-4000-8000-00000000000${index}`, LONG_AGO + index * 9 * 3_600_000];
    const add = (path, lines, isSession = true) => files.push({ agent, id, path, lines, isSession, isDeleted });
    if (agent === 'codex') {
      const t = codexThread(id, startAt);
      const isFork = kind === 'codex fork' && parent;
      const [meta, context] = t.opening(isFork ? { forked_from_id: parent.id } : {});
      const replay = isFork ? copy.map((line) => ({ ...line, timestamp: meta.timestamp })) : [];
      add(t.path, [meta, ...replay, context, ...codexSteps(t, steps, tokens)]);
    } else if (parent && (kind === 'subagent' || kind === 'btw')) {
      const fields = { isSidechain: true, agentId: kind === 'btw' ? `aside_question-${index}` : `a${index}` };
      const asked = kind === 'btw' ? copy.map((line) => ({ ...line, ...fields, uuid: `${line.uuid}-${index}` })) : [];
      const own = claudeSteps(claudeSession(parent.id, startAt), steps, tokens, fields);
      add(parent.path.replace('.jsonl', `/subagents/agent-${index}.jsonl`), [...asked, ...own], false);
    } else if (parent && kind === 'duplicate') add(parent.path.replace('-srv-shop', `-${index}`), copy, false);
    else {
      const s = claudeSession(id, startAt);
      const from = (line) => kind === 'fork' && { forkedFrom: { sessionId: parent.id, messageUuid: line.uuid } };
      const opening = kind === 'claude' ? [] : copy.map((line) => ({ ...line, sessionId: id, ...from(line) }));
      add(s.path, [...opening, ...claudeSteps(s, steps, tokens, {})]);
    }
  }
  return files.filter(({ isDeleted }, index) => index === files.length - 1 || !isDeleted);
}

/** Every third of Claude's answers was recorded too. */
function recorderOf(files) {
  const answers = files.flatMap(({ lines }) => lines.filter(({ message }) => message?.id && message.stop_reason));
  const recorded = [...new Map(answers.toReversed().map((line) => [line.message.id, line])).values()].filter(
    ({ message }) => message.usage.input_tokens % 3 === 0,
  );
  return (store) => {
    const run = seedRun(store, { id: 'run_000000000001', startedAt: 1 });
    for (const { sessionId, timestamp, message } of recorded) {
      const counts = { input: message.usage.input_tokens, output: message.usage.output_tokens };
      run.turn({ sessionId, startedAt: Date.parse(timestamp), responseId: message.id, usage: counts });
    }
  };
}

test('resumes, forks, subagents, copies and recorded turns come out the same in two passes', async () => {
  const property = fc.asyncProperty(threads, fc.option(fc.nat(100), { freq: 2 }), async (specs, percent) => {
    const files = filesOf(specs);
    const stageOf = (share) => (home) => {
      for (const { path, lines } of files) {
        const text = jsonl(lines);
        home.write(path, text.slice(0, Math.ceil((text.length * share) / 100)));
      }
    };
    await expectSameBothWays((percent === null ? [100] : [percent, 100]).map(stageOf), recorderOf(files));
  });
  await fc.assert(property, { seed: 1, numRuns: 15 });
});

test('tool results that the usage pass leaves unparsed change nothing', async () => {
  const s = claudeSession();
  const call = (id, fields) => s.answer([bash(id, 'ls')], { gitBranch: 'main', ...fields });
  const result = (id, fields) => ({ ...s.result(id, 'the end'), gitBranch: 'main', ...fields });
  const fromGateway = { id: null, requestId: undefined };
  const mimic = { type: 'tool_use', id: 't8', name: 'mcp__log__add', input: s.result('t1', 'quoted') };
  const lines = [
    [s.user('Fix the cart'), call('t1'), result('t1'), s.line({ type: 'api-request' })],
    // Only the result between them shows that these are two calls.
    [call('t2', fromGateway), result('t2'), call('t3', fromGateway), result('t3')],
    [
      call('t4', { id: 'msg_1', requestId: 'r' }),
      result('t4'),
      call('t5', { id: 'msg_1', requestId: 'r' }),
      result('t5'),
    ],
    [
      call('t6'),
      result('t6', { gitBranch: 'fix' }),
      call('t7', { gitBranch: 'fix' }),
      result('t7', { gitBranch: 'fix' }),
    ],
    [s.answer([mimic], { gitBranch: 'fix' }), call('t9', { gitBranch: 'fix' }), result('t9', { gitBranch: 'fix' })],
  ];
  const whole = await expectSameBothWays([(home) => home.write(s.path, lines.flat(2))]);
  expect([whole.totals().turns, whole.turns().at(-1).outcome]).toEqual([8, 'aborted']);
});

test('a damaged tool result is reported once the text is read', async () => {
  const [home, s] = [transcriptHome(), claudeSession()];
  const cut = JSON.stringify(s.result('t1', 'the end')).slice(0, -9);
  home.write(s.path, [s.user('Hi'), s.answer([bash('t1', 'ls')]), cut, s.answer('Done')]);
  expect(await countUsage(home)).toMatchObject({ turns: 2, skipped: 0 });
  expect(await home.import()).toMatchObject({ turns: 0, skipped: 1 });
});

async function countedSessions(count) {
  const home = transcriptHome();
  const sessions = Array.from({ length: count }, () => claudeSession());
  for (const s of sessions) home.write(s.path, [s.user('Hi'), s.answer('Hello')]);
  home.age(sessions[0].path);
  await countUsage(home);
  return { home, sessions };
}

test('text is read newest first, and one run can have its own ahead of the rest', async () => {
  const { home, sessions } = await countedSessions(2);
  expect(unreadFamilies(home.store).map(([{ sessionIds }]) => sessionIds[0])).toEqual(
    sessions.toReversed().map(({ sessionId }) => sessionId),
  );
  const { runId } = home.turns().find(({ sessionId }) => sessionId === sessions[0].sessionId);
  await catchUpOnRun(home.store, runId);
  expect(home.turns().flatMap((turn) => (turn.hasContent ? turn.runId : []))).toEqual([runId]);
  expect(importProgress(home.store)).toEqual({ lacks: 'text', transcripts: 1 });
});

test('a transcript that is deleted between the passes keeps its usage and its place on the timeline', async () => {
  const { home, sessions } = await countedSessions(1);
  rmSync(join(home.dir, sessions[0].path));
  expect(await home.import()).toEqual({ runs: 0, turns: 0, skipped: 0, unreadable: [] });
  const [{ runId, seq, usage }] = home.turns();
  expect([usage.output, readEvents(home.store, runId)[seq].kind]).toEqual([100, 'model.request']);
  expect(importProgress(home.store)).toBeNull();
});
