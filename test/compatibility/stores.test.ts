import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate as nextLoop, setTimeout as sleep } from 'node:timers/promises';
import { unzipSync, zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { packRuns } from '#server/store/cleanup/pack-runs.ts';
import { readExchange, readRequest, readResponseOf } from '#server/store/content.ts';
import { originalPieces } from '#server/store/pieces.ts';
import { SCHEMA_VERSION } from '#server/store/schema/migrations.ts';
import { createSpool } from '#server/store/spool.ts';
import { storePath } from '#server/store/store.ts';
import { selectTurns } from '#server/store/turns.ts';
import { withStore } from '#server/store/with-store.ts';
import { programUser, shell } from '#test/src/replay/program.ts';
import { scratchUser } from '#test/support/cli.ts';
import { random } from '#test/support/load.mjs';
import { scratchStore } from '#test/support/scratch.ts';

const fixtureOf = (version) => `fixtures/stores/v${version}.zip`;
const digest = (bytes) => bytes && createHash('sha256').update(bytes).digest('hex');

function turnsIn(store) {
  const read = originalPieces(store, () => expect.unreachable('An original is missing from the vault.'));
  return selectTurns(store, 'ORDER BY id').map((turn) => ({
    request: digest(readRequest(store, turn, read)?.body),
    response: digest(readResponseOf(store, turn, read)?.body),
    exchange: readExchange(store, turn),
  }));
}

/** All that a store holds, as its readers see it. */
async function contentsOf(user) {
  const { runs } = await user.json(['list', '--all']);
  const recorded = runs.find(({ kind }) => kind === 'launch').id;
  const commands = [
    ['usage', '--by', 'model'],
    ['search', 'made'],
    ['checkpoints', recorded],
    ['diff', recorded],
    ...runs.map(({ id }) => ['show', id]),
  ];
  const documents = await Promise.all(commands.map((command) => user.json(command)));
  return JSON.parse(JSON.stringify({ runs, documents, turns: await withStore(user.home, turnsIn) }));
}

/** A packed recording with a secret and snapshots, an imported session, and a spool that is not folded in yet. */
async function makeFixture() {
  const user = programUser();
  Object.assign(user.env, { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, TZ: 'UTC' });
  const { runId } = await user.record([shell('echo made > made.txt'), { text: 'The key is AKIAIOSFODNN7EXAMPLE.' }]);
  const session = join(user.userHome, '.claude/projects/shop/s.jsonl');
  const lines = [
    { type: 'user', message: { role: 'user', content: 'What was made?' } },
    {
      type: 'assistant',
      message: {
        id: 'msg_1',
        role: 'assistant',
        model: 'claude-haiku-4-5',
        content: [{ type: 'text', text: 'A file.' }],
        stop_reason: 'end_turn',
        usage: { input_tokens: 9, output_tokens: 3 },
      },
    },
  ];
  mkdirSync(dirname(session), { recursive: true });
  writeFileSync(
    session,
    lines
      .map(
        (line, n) =>
          `${JSON.stringify({ ...line, uuid: `u${n}`, sessionId: 's', cwd: '/srv/shop', timestamp: '2026-09-08T10:00:00Z' })}\n`,
      )
      .join(''),
  );
  await user.json(['import']);
  await withStore(user.home, packRuns);
  createSpool(user.home, runId).append([
    { op: 'event', at: 1, event: { kind: 'note', rule: 'fixture', text: 'From a spool.' } },
  ]);
  const files = readdirSync(user.home.dataDir, { recursive: true }).map((name) => {
    const path = join(user.home.dataDir, name);
    return statSync(path).isFile() ? [`home/${name}`, readFileSync(path)] : [`home/${name}/`, new Uint8Array()];
  });
  const expected = Buffer.from(JSON.stringify(await contentsOf(user)));
  writeFileSync(
    fixtureOf(SCHEMA_VERSION),
    zipSync({ ...Object.fromEntries(files), 'expected.json': expected }, { level: 9 }),
  );
}

/** A store of each schema, and one that `npm run pin` made in a later release with the same schema. */
const VERSIONS = [...Array.from({ length: SCHEMA_VERSION }, (_, index) => `${index + 1}`), '1-3074779'];

/** An event's `detail` is a line for people, made on reading. These have been reworded since their release. */
const REWORDED = {
  "/bin/sh -c 'echo made > made.txt'": 'echo made > made.txt',
  '77ms · 0 B out · 0 B err': 'echo made > made.txt · 77ms · 0 B out · 0 B err',
};

test.each(VERSIONS)(
  'a store of schema %s opens whole, and is whole once it is upgraded and packed',
  async (version) => {
    if (process.env.HERDLENS_PIN && !existsSync(fixtureOf(version))) await makeFixture();
    const user = scratchUser({ TZ: 'UTC' });
    const { 'expected.json': json, ...files } = unzipSync(readFileSync(fixtureOf(version)));
    for (const [name, bytes] of Object.entries(files)) {
      const path = join(user.home.dataDir, name.slice('home/'.length));
      mkdirSync(name.endsWith('/') ? path : dirname(path), { recursive: true });
      if (!name.endsWith('/')) writeFileSync(path, bytes);
    }
    const expected = JSON.parse(
      Buffer.from(json).toString(),
      (key, value) => (key === 'detail' && REWORDED[value]) || value,
    );

    expect(await contentsOf(user)).toMatchObject(expected);
    const { runs } = expected;
    const shown = await Promise.all(runs.map(({ id }) => user.json(['show', id])));
    expect(shown.map(({ prompts }) => prompts)).toMatchObject([
      [{ n: 1, outcome: 'answered', files: [{ path: 'made.txt', insertions: 1 }] }],
      [{ n: 1, text: 'What was made?', reply: 'A file.' }],
    ]);
    expect(expected.turns).toHaveLength(3);
    expect(JSON.stringify(expected)).toMatch(/From a spool/);

    const store = scratchStore(user.home);
    expect(store.value('PRAGMA user_version')).toBe(Number.parseInt(version, 10));
    await packRuns(store);
    expect([store.value('PRAGMA user_version'), store.value('SELECT count(*) FROM packs')]).toEqual([
      SCHEMA_VERSION,
      1,
    ]);
    expect(turnsIn(store)).toMatchObject(expected.turns);
  },
);

test('a migration that is killed at any moment leaves a store that opens', async () => {
  const r = random('migration');
  for (let round = 0; round < 6; round++) {
    const user = scratchUser();
    const migrating = user.run(['list']);
    while (!existsSync(storePath(user.home))) await nextLoop();
    await sleep(r.int(0, 15));
    migrating.kill('SIGKILL');
    await migrating;

    const store = scratchStore(user.home);
    expect([store.value('PRAGMA user_version'), store.value('PRAGMA integrity_check'), store.setAside]).toEqual([
      SCHEMA_VERSION,
      'ok',
      null,
    ]);
  }
});
