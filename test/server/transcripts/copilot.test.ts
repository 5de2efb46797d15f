// The fixtures are sessions of the real Copilot CLI, without its system prompt.
import { readdirSync, readFileSync } from 'node:fs';
import { beforeEach, expect, test, vi } from 'vitest';
import { sumsSince } from '#server/agents/copilot/usage.ts';
import { NO_USAGE } from '#server/model/cost.ts';
import { readEvents } from '#server/store/events.ts';
import { promptEvents } from '#server/store/prompt-events.ts';
import { runOfSession } from '#server/store/runs.ts';
import { selectToolCalls } from '#server/store/tool-calls.ts';
import { skippedLines } from '#server/store/transcripts/cursors.ts';
import { transcriptHome } from '#test/support/transcripts.ts';

const MAIN = '9b2719aa-0960-4636-bcb3-0cea8be8235e';
const FORK = '7e33b481-b584-496c-ba06-ef94ff75eb45';
const STOPPED = '2fe6f93d-b845-4942-b6ee-2117bc7cd5bc';
const OLD = '782534ac-ca8d-47d6-838b-a81751c33fc7';
const STATE = '.copilot/session-state';
/** The rows of Copilot's own table of calls, without the one that /rewind took out of the file. */
const TOTALS = { turns: 25, input: 13_128, output: 545, cacheRead: 378_472, cacheWrite5m: 73_612 };
/** Copilot's last sums, and the compaction that they leave out. */
const OLD_TOTALS = { output: 214 + 28 + 24, cacheRead: 131_265 + 12_759 + 7356, cacheWrite5m: 29_539 + 12_855 };

beforeEach(() => {
  vi.setSystemTime('2027-06-01');
  return () => vi.useRealTimers();
});

const eventsPath = (id) => `${STATE}/${id}/events.jsonl`;
const fixture = (version, path) => readFileSync(`fixtures/sessions/copilot-${version}/${path}`, 'utf8');

function copilotHome(version, ids = readdirSync(`fixtures/sessions/copilot-${version}/${STATE}`), edit = String) {
  const home = transcriptHome();
  for (const id of ids)
    for (const path of [eventsPath(id), `${STATE}/${id}/workspace.yaml`])
      home.write(path, edit(fixture(version, path)));
  const turnsOf = (sessionId) => home.turns().filter((turn) => turn.sessionId === sessionId);
  return { ...home, turnsOf, runOf: (sessionId) => runOfSession(home.store, sessionId) };
}

test('subagents, compactions and a fork count once, even if the fork is read first', async () => {
  const home = copilotHome('1.0.102');
  expect(await home.import()).toEqual({ runs: 4, turns: 25, skipped: 0, unreadable: [] });
  expect(home.totals()).toMatchObject({ ...TOTALS, confidence: 'exact' });
  expect(home.turnsOf(FORK)).toHaveLength(1);
  expect(home.turnsOf(MAIN).flatMap(({ lane }) => lane.label ?? [])).toEqual([
    'general-purpose',
    'general-purpose',
    'compaction',
  ]);

  const run = home.runOf(MAIN);
  expect(run).toMatchObject({ agent: 'copilot', cwd: '/srv/shop', branch: 'main', title: 'Fix the cart' });
  expect(promptEvents(home.store, run.id)).toHaveLength(7);
  expect(readEvents(home.store, run.id, { kinds: ['compaction'] })).toMatchObject([{ trigger: 'manual' }]);
  expect(home.turnsOf(MAIN)[0]).toMatchObject({ contextTokens: 14_403, window: { tokens: 128_000 } });
  expect(home.turnsOf(MAIN).filter(({ usage }) => !usage)).toMatchObject([{ outcome: 'error', status: 400 }]);
  const callsOf = (sessionId) =>
    selectToolCalls(home.store, 'WHERE run_id = ? ORDER BY seq', home.runOf(sessionId).id).map(
      ({ kind, summary, result }) => `${kind} ${summary} ${result.status} ${result.exitCode}`,
    );
  expect(callsOf(MAIN)).toEqual([
    'read /srv/shop/cart.js ok null',
    'read total ok null',
    'edit /srv/shop/cart.js ok null',
    'edit /srv/shop/notes.md ok null',
    'read /srv/shop/missing.js failed null',
    'shell npm test failed 1',
    'subagent List files ok null',
    'shell ls ok 0',
    'shell rm notes.md ok 0',
  ]);
  expect(callsOf(STOPPED)).toEqual([
    'shell rm notes.md declined null',
    'shell sleep 25; touch slept declined null',
    'shell echo full ok 0',
  ]);
});

test('of a release that wrote only sums, each resumed part counts once, under its own model', async () => {
  const home = copilotHome('1.0.78');
  await home.import();
  expect(home.totals()).toMatchObject(OLD_TOTALS);
  const sums = home.turns().filter(({ billing }) => billing?.summedCalls);
  expect(sums.map(({ model, billing }) => `${model} ${billing.summedCalls}`).sort()).toEqual([
    ...[1, 1, 2, 7].map((calls) => `claude-sonnet-4-6 ${calls}`),
    'gpt-5.4 2',
  ]);
});

test.each([
  ['go on', 12, 1200, 2, 200],
  ['start at zero', 2, 200, 2, 200],
  ['start at zero, and pass the earlier ones', 12, 1200, 12, 1200],
])('sums that %s after a resume', (_, calls, output, answers, expected) => {
  const sums = (calls, output) => ({ model: { calls, usage: { ...NO_USAGE, output } } });
  expect(sumsSince(sums(10, 1000), sums(calls, output), answers)).toEqual(sums(answers, expected));
});

test.each([
  ['1.0.102', MAIN],
  ['1.0.78', OLD],
])('a session of %s that is read as it grows ends up as one that is read whole', async (version, id) => {
  const [whole, growing] = [copilotHome(version, [id]), copilotHome(version, [id], () => '')];
  const lines = fixture(version, eventsPath(id)).split(/(?<=\n)/);
  for (let at = 0; at < lines.length; at += 3) {
    growing.append(eventsPath(id), lines.slice(at, at + 3).join(''));
    await growing.import();
  }
  await whole.import();
  expect(growing.totals()).toEqual(whole.totals());
  expect(growing.exchanges()).toEqual(whole.exchanges());
  expect(skippedLines(growing.store)).toEqual([]);
});

test('a call that /rewind takes out of the file stays counted', async () => {
  const home = copilotHome('1.0.102', [MAIN]);
  await home.import();
  const before = home.totals();
  const text = fixture('1.0.102', eventsPath(MAIN));
  home.write(eventsPath(MAIN), text.slice(0, text.lastIndexOf('{"type":"user.message"')));
  await home.import();
  expect(home.totals()).toEqual(before);
});

test.each(['1.0.102', '1.0.78'])('token counts of another shape than in %s are reported', async (version) => {
  const home = copilotHome(version, undefined, (text) => text.replace(/"(in|out)putTokens"/g, '"$1"'));
  await home.import();
  expect(home.totals().turns).toBe(0);
  expect(skippedLines(home.store)[0].reason).toContain('token counts are in a form');
});

test('a count that is not known makes the cost an estimate', async () => {
  const home = copilotHome('1.0.102', [FORK], (text) => text.replaceAll('"duration":', '"audioTokens":'));
  await home.import();
  expect(home.totals().confidence).toBe('estimated');
});
