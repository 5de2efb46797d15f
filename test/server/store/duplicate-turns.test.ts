import { describe, expect, test } from 'vitest';
import { runOfSession, selectRuns } from '#server/store/runs.ts';
import { interruptOpenTurns } from '#server/store/write/run.ts';
import { seedRun } from '#test/support/seed.ts';
import { claudeSession, LONG_AGO, transcriptHome } from '#test/support/transcripts.ts';

const sources = (home) => home.turns().map(({ source }) => source);

/** A session of three calls, each a prompt and an answer a second later, and the same calls as a recorder saw them. */
function scene({
  id = (index) => `msg_${index}`,
  input = (index) => 1000 + index,
  recorded = [0, 1, 2],
  wire = {},
  kind = 'launch',
} = {}) {
  const home = transcriptHome();
  const s = claudeSession();
  const calls = [0, 1, 2].map((index) => ({ id: id(index), input: input(index), requestId: undefined }));
  home.write(
    s.path,
    calls.flatMap((call) => [s.user('Hi'), s.answer('Hello', call)]),
  );

  function record() {
    const run = seedRun(home.store, { kind, startedAt: LONG_AGO + recorded[0] * 2000 });
    for (const index of recorded) {
      const { id: responseId, input } = calls[index];
      run.turn({
        sessionId: s.sessionId,
        responseId,
        usage: { input, output: 100 },
        startedAt: LONG_AGO + index * 2000 + 1600,
        ...wire,
      });
    }
    return run;
  }
  return { ...home, s, record };
}

describe.each(['wire', 'transcript'])('with the %s first', (first) => {
  async function both(options) {
    const home = scene(options);
    if (first === 'transcript') await home.import();
    const run = home.record();
    await home.import();
    return { ...home, run };
  }

  test.each([
    ['unique ids', {}],
    ['one id for every response', { id: () => 'msg_1' }],
    ['no ids', { id: () => null }],
    ['no ids and equal usage', { id: () => null, input: () => 1000 }],
    ['an id that only the transcript has', { wire: { responseId: null } }],
    ['a clock that disagrees', { wire: { startedAt: Date.now() } }],
    ['no session on the wire', { wire: { sessionId: null } }],
    ['answers that came from a replay', { wire: { replayed: true } }],
  ])('%s give one set of turns in one run', async (_, options) => {
    const home = await both(options);
    expect(sources(home)).toEqual(['wire', 'wire', 'wire']);
    expect(selectRuns(home.store, '').map(({ id }) => id)).toEqual([home.run.id]);

    home.append(home.s.path, ['']);
    expect(await home.import()).toMatchObject({ runs: 0, turns: 0 });
  });

  test.each([
    ['unique ids', {}],
    ['one id for every response', { id: () => 'msg_1' }],
    ['no ids', { id: () => null }],
  ])('a session that was recorded only from its third call on keeps the first two, with %s', async (_, options) => {
    const home = await both({ ...options, recorded: [2] });
    expect(sources(home)).toEqual(['transcript', 'transcript', 'wire']);
    expect(runOfSession(home.store, home.s.sessionId).id).toBe(home.run.id);
  });

  test('a trace of the same session takes nothing from its spend', async () => {
    expect((await both({ kind: 'trace' })).totals().turns).toBe(3);
  });

  test('equal calls of two sessions behind a gateway with one id stay apart', async () => {
    const home = await both({ id: () => 'msg_1', input: () => 1000, wire: { sessionId: 'another' } });
    expect(home.totals().turns).toBe(6);
  });
});

test('a response that is still streaming is not imported beside itself, nor a failure that the recorder saw', async () => {
  const home = transcriptHome();
  const s = claudeSession();
  seedRun(home.store, { startedAt: LONG_AGO }).turn({ sessionId: s.sessionId, open: true });
  home.write(s.path, [s.user('Hi'), s.line({ type: 'system', subtype: 'api_error' }), s.answer('Hel')]);
  await home.import();
  expect(sources(home)).toEqual(['wire']);
});

test('a call whose usage the recorder missed is counted from the transcript', async () => {
  const home = scene({ recorded: [0], wire: { usage: null, outcome: 'interrupted' } });
  home.record();
  await home.import();
  expect(home.totals().turns).toBe(3);
});

test('so is one that was matched while it streamed, and whose recorder then died', async () => {
  const [home, s] = [transcriptHome(), claudeSession()];
  const run = seedRun(home.store, { startedAt: LONG_AGO });
  run.turn({ sessionId: s.sessionId, open: true });
  home.write(s.path, [s.user('Hi'), s.answer('Hel')]);
  await home.import();
  interruptOpenTurns(home.store, run.id);

  home.append(s.path, [s.user('Again'), s.answer('Hello')]);
  await home.import();

  expect(home.totals().turns).toBe(2);
});

test.each([
  ['the same usage at the same time', {}, ['wire', 'wire', 'wire']],
  [
    'the same usage an hour earlier',
    { startedAt: LONG_AGO - 3_600_000 },
    ['wire', 'wire', 'wire', ...Array(3).fill('transcript')],
  ],
])('with no id in the transcript and no session on the wire, %s', async (_, wire, expected) => {
  const home = scene({ id: () => null, wire: { sessionId: null, responseId: 'msg_1', ...wire } });
  home.record();
  await home.import();
  expect(sources(home)).toEqual(expected);
});
