import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Chalk } from 'chalk';
import stringWidth from 'string-width';
import { expect, onTestFinished, test } from 'vitest';
import { usage } from '../../../server/ledger/usage.ts';
import { GROUPINGS } from '../../../server/model/ledger.ts';
import { putQuota } from '../../../server/store/write/apply.ts';
import { renderUsage } from '../../../src/cli/commands/ledger/render-usage.ts';
import { scratchUser } from '../../support/cli.ts';
import { ask, haikuStream, post, recorderTo, startUpstream } from '../../support/recorder.ts';
import { scratchStore } from '../../support/scratch.ts';
import { seedRun } from '../../support/seed.ts';
import { claudeSession, transcriptHome } from '../../support/transcripts.ts';

function userWithStore() {
  const user = scratchUser();
  return { ...user, store: scratchStore(user.home) };
}

test('usage fits any terminal with its costs whole, and says what they leave out', () => {
  const store = scratchStore();
  const run = seedRun(store, { project: `/srv/${'請求書'.repeat(20)}` });
  run.turn({ cost: { confidence: 'exact', usd: 1234.5 } });
  run.turn({ model: 'house-model', cost: { confidence: 'unknown' } });
  run.apply({ op: 'run-fields', fields: { login: 'subscription', title: 'A long title '.repeat(9) } });

  for (const by of GROUPINGS) {
    for (let width = 30; width <= 130; width += 5) {
      const lines = renderUsage(usage(store, { by }), { width, chalk: new Chalk({ level: 0 }) });
      const [table, notes] = [lines.slice(0, -2), lines.slice(-2)];
      expect(Math.max(...table.map((line) => stringWidth(line)))).toBeLessThanOrEqual(width);
      expect(table.at(-1)).toMatch(/^Total .* \$1234\.50\+$/);
      expect(notes).toEqual([expect.stringContaining('house-model'), expect.stringContaining('API equivalent')]);
    }
  }
});

test('CSV keeps text as text in a spreadsheet, and an unknown cost empty', async () => {
  const { store, run } = userWithStore();
  seedRun(store).turn({ model: '=HYPERLINK("x",\n1)', cost: { confidence: 'exact', usd: 1e-7 } });
  seedRun(store).turn({ model: ' @sum', cost: { confidence: 'unknown' } });

  expect((await run(['usage', '--by', 'model', '--csv'])).stdout.split('\n')).toEqual([
    'model,turns,input,output,reasoning,cacheRead,cacheWrite5m,cacheWrite1h,costUsd,confidence',
    `"'=HYPERLINK(""x"", 1)",1,1000,100,0,0,0,0,0.0000001,exact`,
    "' @sum,1,1000,100,0,0,0,0,,unknown",
  ]);
});

test('search takes text that looks like a flag', async () => {
  const { store, json } = userWithStore();
  const run = seedRun(store);
  run.turn({ reply: [{ type: 'text', text: 'git commit --no-verify' }] });
  expect((await json(['search', 'commit', '--no-verify'])).hits).toMatchObject([{ runId: run.id, seq: 1 }]);
});

test("quota shows the share, the reset, the forecast and the reading's age", async () => {
  const { store, run } = userWithStore();
  const resetsAt = Date.now() + 3 * 3_600_000;
  for (const [age, used] of [
    [33, 0.5],
    [3, 0.71],
  ]) {
    const reading = { at: Date.now() - age * 60_000, source: 'wire', plan: 'max', unlimited: false };
    putQuota(store, { agent: 'claude', account: 'work', ...reading, windows: [{ minutes: 300, used, resetsAt }] });
  }
  expect((await run(['quota'])).stdout).toMatch(
    /claude work · max · read 3m ago\n {2}5h +█{14}░{6} +71% used · resets in 3\.0h · full at /,
  );
});

test('import names the lines that it skipped', async () => {
  const { store, userHome, run } = userWithStore();
  const s = claudeSession();
  const path = transcriptHome(store, userHome).write(s.path, [s.answer('Hi'), 'garbage']);
  expect((await run(['import'])).stdout).toMatch(/Imported 1 turn and 1 new run\.\nSkipped 1 line/);
  expect((await run(['import', '--skipped'])).stdout).toBe(`${path}:2: It is not valid JSON.`);
});

test('an override prices history only when asked to, and a bad one is refused with its line', async () => {
  const { store, home, json } = userWithStore();
  seedRun(store).turn({ model: 'house-1.5', cost: { confidence: 'unknown' } });
  const configure = (input) =>
    writeFileSync(join(home.configDir, 'config.toml'), `[prices."house-1.5"]\ninput = ${input}\noutput = 10\n`);

  configure('"2"');
  expect((await json(['prices'])).error.message).toMatch(/line 2: prices\.house-1\.5\.input/);
  configure(2);
  expect((await json(['prices'])).models).toMatchObject([{ model: 'house-1.5', source: 'override' }]);
  expect(await json(['prices', 'reprice', '--dry-run'])).toEqual({ turns: 1, changeUsd: 0.003 });
  expect(usage(store).totals.costUsd).toBeNull();
  await json(['prices', 'reprice']);
  for (const by of GROUPINGS)
    expect(usage(store, { by }).totals).toMatchObject({ costUsd: 0.003, confidence: 'exact' });
});

test('a turn that a gateway answered under a name of its own keeps its price through a reprice', async () => {
  const { home, json } = scratchUser();
  const gateway = await startUpstream((response) =>
    response.end(String(haikuStream()).replace('claude-haiku-4-5', 'pool-7')),
  );
  const recorder = await recorderTo(gateway.url, { home });
  await post(recorder.messages, ask());
  await recorder.close();

  expect(await json(['prices', 'reprice'])).toEqual({ turns: 0, changeUsd: 0 });
  expect((await json(['usage'])).totals.costUsd).toBe(0.002);
});

test('an update brings new rates, and a failed one keeps them', async () => {
  const model = { id: 'gpt-6.3-astra', match: { equals: 'gpt-6.3-astra' }, prices: { input_mtok: 7, output_mtok: 30 } };
  const catalog = [
    { id: 'openai', name: 'OpenAI', api_pattern: '', model_match: { starts_with: 'gpt-' }, models: [model] },
  ];
  const bodies = { '/good': JSON.stringify(catalog), '/page': '<html>', '/other': '[]' };
  const server = createServer(({ url }, response) =>
    response.writeHead(bodies[url] ? 200 : 404).end(bodies[url]),
  ).listen(0, '127.0.0.1');
  onTestFinished(() => server.close());
  await once(server, 'listening');
  const { json } = scratchUser();
  const update = (path) => json(['prices', 'update', '--url', `http://127.0.0.1:${server.address().port}${path}`]);

  expect(await update('/good')).toMatchObject({ models: 1 });
  for (const path of ['/page', '/other', '/gone']) expect((await update(path)).error.code).toBe('prices-not-updated');
  expect((await json(['prices', 'gpt-6.3-astra', 'claude-opus-5-6'])).models).toMatchObject([
    { rates: { input: 7 }, source: 'downloaded', pricedAs: null },
    { rates: { input: 4 }, source: 'built-in' },
  ]);
});

test('an import that finds no folder of any agent says how to name one', async () => {
  const { run } = scratchUser({ CLAUDE_CONFIG_DIR: '/srv/mistyped' });
  expect(await run(['import'])).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('CLAUDE_CONFIG_DIR') });
});
