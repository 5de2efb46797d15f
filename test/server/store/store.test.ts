import { appendFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { spendOf } from '#server/model/cost.ts';
import { isLocked, tryLock } from '#server/store/lock.ts';
import { recoverRuns } from '#server/store/recover.ts';
import { resolveRun } from '#server/store/resolve-run.ts';
import { getRun } from '#server/store/runs.ts';
import { applySpool, createSpool } from '#server/store/spool.ts';
import { listSpools } from '#server/store/spool-files.ts';
import { openStore, storePath } from '#server/store/store.ts';
import { totalsSince } from '#server/store/totals.ts';
import { turnsOfRun } from '#server/store/turns.ts';
import { removeTurn } from '#server/store/write/remove-turn.ts';
import { scratchHome, scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';

const gap = (reason) => ({ op: 'event', at: 1, event: { kind: 'gap', reason } });

test('the kept totals always equal the sum of the turns', () => {
  const store = scratchStore();
  const cost = fc.oneof(
    fc.constant({ confidence: 'unknown' }),
    fc.record({ confidence: fc.constantFrom('exact', 'estimated'), usd: fc.nat(1e6).map((n) => n / 1e6) }),
  );
  const usage = fc.option(fc.record({ input: fc.nat(1e6), cacheRead: fc.nat(1e6) }));
  const turns = fc.array(fc.record({ usage, cost, replayed: fc.boolean(), open: fc.boolean() }), { maxLength: 8 });
  let allTurns = 0;
  fc.assert(
    fc.property(turns, fc.nat(2), (given, removals) => {
      const run = seedRun(store);
      for (const turn of given) run.turn(turn);
      for (const { id } of turnsOfRun(store, run.id).slice(0, removals)) removeTurn(store, run.id, id);
      const counted = turnsOfRun(store, run.id).filter((turn) => turn.usage && !turn.replayed);
      const sum = (read) => counted.reduce((total, turn) => total + read(turn), 0);
      allTurns += counted.length;
      expect(getRun(store, run.id).totals).toMatchObject({
        turns: counted.length,
        input: sum((turn) => turn.usage.input),
        usd: expect.closeTo(
          sum((turn) => turn.cost.usd ?? 0),
          9,
        ),
        unpricedTurns: sum((turn) => Number(turn.cost.confidence === 'unknown')),
      });
      expect(totalsSince(store, 0).turns).toBe(allTurns);
    }),
    { seed: 3, numRuns: 60 },
  );
});

test('an unpriced turn is never $0, and marks any total that holds it', () => {
  const store = scratchStore();
  const run = seedRun(store);
  run.turn({ cost: { confidence: 'unknown' } });
  expect(spendOf(getRun(store, run.id).totals)).toEqual({ costUsd: null, confidence: 'unknown' });
  run.turn();
  expect(spendOf(getRun(store, run.id).totals)).toEqual({ costUsd: 0.01, confidence: 'partial' });
});

test("a dead recorder's run is ended with a gap, and its open turn interrupted; a live one's is left alone", () => {
  const store = scratchStore();
  const [dead, live] = [seedRun(store), seedRun(store)];
  for (const run of [dead, live]) run.turn({ open: true });
  const lock = tryLock(store.home, live.id);

  recoverRuns(store);
  recoverRuns(store);

  expect(getRun(store, dead.id)).toMatchObject({ gaps: 1, endedAt: expect.any(Number) });
  expect([dead, live].map(({ id }) => turnsOfRun(store, id)[0].outcome)).toEqual(['interrupted', 'open']);
  expect(tryLock(store.home, live.id)).toBeUndefined();
  lock.release();
  expect(isLocked(store.home, live.id)).toBe(false);
});

test('a spool is folded in once, past a batch that cannot be applied and up to a torn one', () => {
  const store = scratchStore();
  const run = seedRun(store);
  run.end();
  const spool = createSpool(store.home, run.id);
  spool.append([gap('first')]);
  applySpool(store, spool);
  spool.append([{ op: 'nonsense' }]);
  spool.append([gap('second')]);
  appendFileSync(spool.path, Buffer.of(0, 0, 1, 0, 42));

  recoverRuns(store);

  expect(getRun(store, run.id).gaps).toBe(3);
  expect(listSpools(store.home)).toEqual([]);
});

test('a newer store is refused, also by a connection that was already open', () => {
  const store = scratchStore();
  store.exec('PRAGMA user_version = 99');
  expect(() => openStore(store.home)).toThrow(/has schema 99.*Nothing was changed/s);
  expect(() => seedRun(store)).toThrow('has schema 99');
});

test('a damaged store is set aside whole, and a private new one begun', () => {
  const home = scratchHome();
  mkdirSync(home.dataDir, { mode: 0o700 });
  writeFileSync(storePath(home), 'not a database '.repeat(500));

  const store = scratchStore(home);
  seedRun(store);

  expect(readFileSync(store.setAside, 'utf8')).toBe('not a database '.repeat(500));
  for (const ending of ['', '-wal', '-shm']) expect(statSync(storePath(home) + ending).mode & 0o777).toBe(0o600);
});

test('a run is named by id, prefix, pane or "last", and never by a guess', () => {
  const store = scratchStore();
  const older = seedRun(store, { id: 'run_aaaa00000001', startedAt: 1, pane: { socket: 's', paneId: 'w1:p2' } });
  const newer = seedRun(store, { id: 'run_aaab00000002', startedAt: 2 });
  seedRun(store, { id: 'run_bbbb00000003', startedAt: 3, kind: 'fork' });
  const resolve = (reference) => resolveRun(store, reference, '/srv/shop').id;

  expect(['run_aaaa', 'aaab', 'w1:p2', older.id].map(resolve)).toEqual([older.id, newer.id, older.id, older.id]);
  expect(() => resolve('run_aaa')).toThrow(/fits several runs.*run_aaaa.*run_aaab/s);
  expect(() => resolve('last')).toThrow('Several runs are live');
  older.end();
  expect(resolve('last')).toBe(newer.id);
  seedRun(store, { id: 'run_cccc00000004', startedAt: 4 });
  seedRun(store, { id: 'run_dddd00000005', startedAt: 5 }).end();
  expect(() => resolve('last')).toThrow(/Several runs are live.*run_dddd.*run_aaab.*run_cccc/s);
  for (const stranger of ['%', '', 'run_', "'"]) expect(() => resolve(stranger)).toThrow('No run or pane');
});
