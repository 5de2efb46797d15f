import { statSync } from 'node:fs';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { createPacker } from '#server/recording/packer.ts';
import { createRedactor } from '#server/redact/redactor.ts';
import { collectGarbage } from '#server/retention/gc.ts';
import { removeRuns } from '#server/retention/remove-runs.ts';
import { scrubRun } from '#server/retention/scrub/scrub.ts';
import { runsByAge } from '#server/store/cleanup/ages.ts';
import { packRuns } from '#server/store/cleanup/pack-runs.ts';
import { readRequest } from '#server/store/content.ts';
import { RETENTION_LOCK, tryLock } from '#server/store/lock.ts';
import { PACK_BYTES } from '#server/store/packs.ts';
import { deletePieces, readPiece, replacePieces } from '#server/store/pieces.ts';
import { getRun } from '#server/store/runs.ts';
import { storeBytes, storePath } from '#server/store/store.ts';
import { turnsOfRun } from '#server/store/turns.ts';
import { loadKeys } from '#server/store/vault.ts';
import { code, random } from '#test/support/load.mjs';
import { assertSound, everythingIn } from '#test/support/recorded.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';

const bodyOf = (texts) => JSON.stringify({ messages: texts.map((content) => ({ role: 'user', content })) });
const requestsOf = (store, { id }) => turnsOfRun(store, id).map((turn) => readRequest(store, turn)?.body.toString());
const packCount = (store) => store.value('SELECT count(*) FROM packs');
const loosePieces = (store) => store.column("SELECT id FROM pieces WHERE typeof(data) = 'blob'");

/** A run whose every request repeats the one before, and adds a message. It goes on after its end, as a spool may. */
function growingRun(store) {
  const keys = loadKeys(store.home);
  const packer = createPacker({ keys, redactor: createRedactor(keys.digest), erase: (text) => text });
  const pieceOf = (value) => packer.pack(JSON.stringify(value), 'json').piece;
  const { id, turn, end } = seedRun(store);
  const texts = [];
  end();

  function say(content) {
    const base = texts.length > 0 ? { key: String(texts.length), drop: 0 } : undefined;
    const history = { base, added: [pieceOf({ role: 'user', content })], marks: [] };
    turn({ request: { head: pieceOf({ method: 'POST' }), frame: pieceOf({ messages: [] }), history } });
    texts.push(content);
  }
  return { id, texts, say, sent: () => texts.map((_, index) => bodyOf(texts.slice(0, index + 1))) };
}

function runOfCode(store, turns, seed = 1) {
  const [run, r] = [growingRun(store), random(seed)];
  store.transaction(() => {
    for (let count = 0; count < turns; count++) run.say(code(r, 3000));
  });
  return run;
}

const WORDS = ['aardvark', 'bandicoot', 'capybara', 'dormouse', 'echidna', 'flamingo'];
const word = fc.constantFrom(...WORDS);
const which = fc.nat(2);
/** Two of the middle size do not fit in one pack, and the largest fits in none. */
const padding = fc.constantFrom(0, 0, 0, 300, PACK_BYTES / 2, PACK_BYTES);
const step = fc.oneof(
  { weight: 4, arbitrary: fc.tuple(fc.constant('say'), which, fc.array(fc.tuple(word, padding), { maxLength: 3 })) },
  { weight: 3, arbitrary: fc.tuple(fc.constant('pack'), which) },
  fc.tuple(fc.constantFrom('rm', 'gc'), which),
  fc.tuple(fc.constant('scrub'), which, word),
);

test('after writing, packing, rm, gc and scrub in any order, all that is kept is whole and all else is erased', async () => {
  const property = fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 12 }), async (steps) => {
    const store = scratchStore();
    // It stays open, as the hub's does, with the packs that it has read.
    const reader = scratchStore(store.home);
    const runs = [growingRun(store), growingRun(store), growingRun(store)];
    const scrubbed = new Set();
    const erase = (text) => text.replace(/^\w+/, (found) => (scrubbed.has(found) ? '<scrubbed>' : found));

    for (const [action, index, given] of steps) {
      const { id, say } = runs[index];
      if (action === 'say') for (const [text, length] of given) say(erase(text + ' '.repeat(length)));
      if (action === 'pack') await packRuns(store);
      if (action === 'rm') await removeRuns(store, [getRun(store, id)]);
      if (action === 'gc') {
        store.run('UPDATE runs SET last_active_at = 1, ended_at = 1 WHERE id = ?', id);
        await collectGarbage(store, { olderThanMs: 86_400_000 });
      }
      if (action === 'rm' || action === 'gc') runs[index] = growingRun(store);
      if (action === 'scrub') {
        expect(await scrubRun(store, getRun(store, id), { match: [given] })).toMatchObject({ clean: true });
        scrubbed.add(given);
        for (const { texts } of runs) texts.splice(0, texts.length, ...texts.map(erase));
      }
      for (const run of runs) expect(requestsOf(reader, run)).toEqual(run.sent());
    }

    assertSound(store);
    const [found, kept] = [everythingIn(store), runs.flatMap(({ texts }) => texts).join()];
    expect(WORDS.filter((text) => found.includes(text))).toEqual(WORDS.filter((text) => kept.includes(text)));
  });
  await fc.assert(property, { seed: 22, numRuns: 12 });
});

test('packing makes the file smaller, and gc still knows what a run takes up', async () => {
  const store = scratchStore();
  const [small, large] = [runOfCode(store, 40), runOfCode(store, 120, 2)];
  const before = storeBytes(store);

  await packRuns(store);

  store.exec('PRAGMA wal_checkpoint');
  expect(statSync(storePath(store.home)).size).toBeLessThan(before - 50_000);
  expect(loosePieces(store)).toEqual([]);
  const estimate = runsByAge(store).find(({ id }) => id === large.id).bytes;
  const packBytes = () => store.value('SELECT sum(length(data)) FROM packs');
  const bytesOfBoth = packBytes();
  await removeRuns(store, [getRun(store, large.id)]);
  expect(estimate / (bytesOfBoth - packBytes())).toBeCloseTo(1, 0.5);
  expect(requestsOf(store, small)).toEqual(small.sent());
});

test("a live run's newest turns are packed only once it has ended", async () => {
  const store = scratchStore();
  const run = runOfCode(store, 45);
  const lock = tryLock(store.home, run.id);

  await packRuns(store);
  expect([packCount(store), loosePieces(store).length]).toEqual([1, 30]);

  lock.release();
  await packRuns(store);
  expect([packCount(store), loosePieces(store).length]).toEqual([2, 0]);
  expect(requestsOf(store, run)).toEqual(run.sent());
});

/** A connection on which another process gets in once, just before the first use of a method that `when` accepts. */
function interrupted(store, method, when, interrupt) {
  let isDue = true;
  function call(...given) {
    if (isDue && when(...given)) {
      isDue = false;
      store.transaction(interrupt);
    }
    return store[method](...given);
  }
  return { ...store, [method]: call };
}

test.each([
  ['scrubbed', (store, id) => replacePieces(store, new Map([[id, Buffer.from('"<scrubbed>"')]]))],
  ['deleted', (store, id) => deletePieces(store, [id])],
])('a piece that is %s while its pack is being compressed does not come back', async (_, change) => {
  const store = scratchStore();
  growingRun(store).say('aardvark');
  const id = loosePieces(store).find((each) => readPiece(store, each).includes('aardvark'));

  await packRuns(interrupted(store, 'transaction', Boolean, () => change(store, id)));
  expect(packCount(store)).toBe(0);
  await packRuns(store);

  expect(packCount(store)).toBe(1);
  expect(everythingIn(store)).not.toContain('aardvark');
});

test('a reader follows a piece whose pack is replaced just as it reads', async () => {
  const store = scratchStore();
  runOfCode(store, 3);
  const [first, second] = loosePieces(store);
  const bytes = readPiece(store, first);
  await packRuns(store);

  const readsPack = (sql) => sql.includes('FROM packs');
  const reader = interrupted(store, 'value', readsPack, () => deletePieces(store, [second]));

  expect([readPiece(reader, first), readPiece(reader, second)]).toEqual([bytes, undefined]);
});

test('a store keeps schema 1 until the recorders and the gc that may be of an earlier release have ended', async () => {
  const store = scratchStore();
  store.exec('DROP TABLE packs; PRAGMA user_version = 1');
  const run = runOfCode(store, 3);
  const versionAfterPacking = () => packRuns(store).then(() => store.value('PRAGMA user_version'));
  const earlier = tryLock(store.home, seedRun(store).id);
  expect(await versionAfterPacking()).toBe(1);

  onTestFinished(tryLock(store.home, seedRun(store).id).release);
  earlier.release();
  const gc = tryLock(store.home, RETENTION_LOCK);
  expect(await versionAfterPacking()).toBe(1);
  gc.release();

  expect([await versionAfterPacking(), packCount(store)]).toEqual([2, 1]);
  expect(requestsOf(store, run)).toEqual(run.sent());
});
