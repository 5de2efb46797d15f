// A history that is long enough for threads, two passes and the background process.

import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createApi } from '#server/hub/api/api.ts';
import { addTombstone } from '#server/recording/erasure.ts';
import { isLocked, tryLock } from '#server/store/lock.ts';
import { openStore } from '#server/store/store.ts';
import { importProgress } from '#server/store/transcripts/unread.ts';
import { loadKeys } from '#server/store/vault.ts';
import { BACKGROUND_LOCK, importerArguments } from '#server/transcripts/background.ts';
import { followTranscripts } from '#server/transcripts/follow.ts';
import { importTranscripts } from '#server/transcripts/import.ts';
import { scratchUser } from '#test/support/cli.ts';
import { history, ledgerTotals } from '#test/support/history.mjs';
import { claudeSession, transcriptHome } from '#test/support/transcripts.ts';

const PATIENCE = { timeout: 60_000, interval: 20 };

function userWithHistory() {
  const user = scratchUser();
  const store = openStore(user.home);
  onTestFinished(store.close);
  const end = Date.now() - 86_400_000;
  const totals = ledgerTotals(history({ dir: join(user.userHome, '.claude'), turns: 280, resultBytes: 20_000, end }));
  const home = transcriptHome(store, user.userHome);
  const withText = () => home.turns().filter(({ hasContent }) => hasContent).length;
  const untilImported = () =>
    vi.waitFor(
      () => expect([importProgress(store), isLocked(user.home, BACKGROUND_LOCK)]).toEqual([null, false]),
      PATIENCE,
    );
  return { ...home, user, expected: totals, withText, untilImported };
}

test('usage answers before any text is read, each command waits for what it needs, and a kill loses nothing', async () => {
  const { user, store, expected, withText, turns, totals, untilImported } = userWithHistory();
  const inPlaceOfBackground = tryLock(user.home, BACKGROUND_LOCK);
  const bySession = await user.json(['usage', '--by', 'session']);
  expect([bySession.totals, withText()]).toMatchObject([expected, 0]);

  const fromTomorrow = ['--since', new Date(Date.now() + 86_400_000).toISOString().slice(0, 10)];
  expect([await user.json(['search', 'invoice', ...fromTomorrow]), withText()]).toEqual([
    { hits: [], stopped: null },
    0,
  ]);

  const { runId, title } = bySession.rows.at(-1).session;
  expect((await user.json(['show', runId])).prompts[0].text).toContain(title.slice(0, 20));
  const ofOneRun = turns().filter((turn) => turn.runId === runId).length;
  expect(withText()).toBe(ofOneRun);

  const api = createApi(store, 'build');
  const [spend, found] = await Promise.all(
    ['/spend', '/search?text=invoice'].map(async (path) => (await api.request(path)).json()),
  );
  expect([spend.incomplete, found.incomplete]).toEqual([undefined, expect.stringMatching(/\d+ transcripts to go/)]);
  const opened = bySession.rows.at(-2).session.runId;
  await api.request(`/runs/${opened}`);
  const ofTwoRuns = ofOneRun + turns().filter((turn) => turn.runId === opened).length;
  expect(withText()).toBe(ofTwoRuns);
  expect((await user.run(['status'])).stdout).toContain("Reading your history's text");

  inPlaceOfBackground.release();
  const killed = execa(process.execPath, importerArguments({ home: user.home, folders: [] }), {
    reject: false,
  });
  await vi.waitFor(() => expect(withText()).toBeGreaterThan(ofTwoRuns), PATIENCE);
  killed.kill('SIGKILL');
  await killed;
  expect(await user.json(['search', 'invoice'])).not.toHaveProperty('incomplete');
  expect(withText()).toBe(turns().length);
  await untilImported();
  expect([withText(), totals()]).toMatchObject([turns().length, expected]);
  expect(store.value("SELECT count(*) FROM events WHERE kind = 'model.request'")).toBe(turns().length);
}, 120_000);

test('a follower reads open and live sessions first, and leaves the history to the background process', async () => {
  const { store, env, write, age, expected, totals, turns, withText, untilImported } = userWithHistory();
  const live = claudeSession(undefined, Date.now() - 5000);
  write(live.path, [live.user('Hi'), live.answer('Hello')]);
  const open = claudeSession();
  write(open.path, [open.user('Hi'), open.answer('Hello'), open.user('Bye'), open.answer('Bye')]);
  age(open.path);
  write('.claude/sessions/1.json', JSON.stringify({ pid: process.pid, sessionId: open.sessionId }));
  const counts = [];
  const follower = followTranscripts(store, { env, onChange: () => counts.push(totals().turns) });
  onTestFinished(follower.stop);
  await vi.waitFor(() => expect(totals().turns).toBe(expected.turns + 3), PATIENCE);
  await untilImported();
  expect([...counts.slice(0, 2), withText()]).toEqual([2, 3, turns().length]);
}, 120_000);

test('a text that is scrubbed while threads read ahead is in no later commit', async () => {
  const { store, env, turns, exchanges } = userWithHistory();
  let before: number | undefined;
  function scrubOnce() {
    if (before === undefined) addTombstone(store.home, loadKeys(store.home), '/home/dev');
    before ??= Math.max(...turns().map(({ id }) => id));
  }
  // One batch to a commit, with time for the threads to get ahead.
  const pacer = { isDue: () => true, pause: () => new Promise((resolve) => setTimeout(resolve, 1)) };
  await importTranscripts(store, { env, pacer, onProgress: scrubOnce });
  const all = exchanges();
  const later = JSON.stringify(turns().map(({ id }, index) => id > before && all[index]));
  expect([later.includes('<scrubbed>'), later.includes('/home/dev')]).toEqual([true, false]);
}, 120_000);
