// Follows the guides with the real Claude Code and Codex. Their keys in Herdr are tried in test/herdr/.
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { agentEnv, FAKE_KEYS } from '#test/support/agent-env.ts';
import { HERDLENS, scratchUser } from '#test/support/cli.ts';
import { codeBlocks, examples } from '#test/support/manual.ts';
import { startProvider } from '#test/support/provider.ts';
import { PROMPTS, shopScript, writeShop } from '#test/support/shop.ts';
import { openShell } from '#test/support/tmux.ts';

const ID = /(?:run|undo)_[0-9a-f]+/g;
/** A reader answers these commands' questions on a terminal. */
const ASKS = /^herdlens (undo|take|replay|check --)/;

/** A guide's ids, figures, times and column widths are only examples. */
const wording = (text: string) =>
  text
    .replace(ID, 'ID')
    .replace(/just now|\S+ ago/g, 'WHEN')
    .replace(/(?<![\w.])\d[\d.]*[KMsh]?\b/g, 'N')
    .replace(/ +/g, ' ');

async function readerWithThreePrompts() {
  const provider = await startProvider({ script: shopScript });
  onTestFinished(provider.close);
  const user = scratchUser({ OPENAI_API_KEY: FAKE_KEYS.codex, HERDLENS_UPSTREAM_OPENAI: provider.url });
  const [cwd, bin] = ['shop', 'bin'].map((name) => join(user.root, name));
  for (const folder of [cwd, bin]) mkdirSync(folder);
  symlinkSync(HERDLENS, join(bin, 'herdlens'));
  const { env, userHome: home } = user;
  for (const agent of ['claude', 'codex'])
    Object.assign(env, agentEnv({ agent, home, cwd, baseUrl: provider.url, interactive: true }).env);
  env.PATH = `${bin}:${env.PATH}`;
  writeShop(cwd, env);

  const terminal = await openShell({ cwd, env });
  await terminal.type('herdlens claude --permission-mode acceptEdits');
  await terminal.sees(/for shortcuts|shift\+tab/);
  for (const [at, reply] of ['10% off', 'deleted it', 'tests pass'].entries()) {
    await terminal.type(PROMPTS[at]);
    await terminal.sees(reply);
  }
  return { ...user, cwd, provider, terminal };
}

test('every command in the guides does what its guide says', async () => {
  const { root, cwd, env, run, json, provider, terminal } = await readerWithThreePrompts();
  const read = (path: string) => readFileSync(join(cwd, path), 'utf8');
  const pages = readdirSync('docs/guides');
  const waiting = new Map(pages.map((page) => [page, examples(`docs/guides/${page}`)]));
  const take = (guide: string) => waiting.get(`${guide}.md`).shift();

  /** Runs a guide's next command, with `id` in place of the guide's own, and looks for the output that the guide shows. */
  async function next(guide: string, { id = '', home = env.HERDLENS_HOME } = {}): Promise<string> {
    const { command, shown } = take(guide);
    const line = command.replace(ID, id) + (ASKS.test(command) ? ' --yes' : '');
    const options = { cwd, env: { ...env, HERDLENS_HOME: home }, extendEnv: false };
    const { all } = await execa('sh', ['-c', line], { ...options, stdin: 'ignore', all: true });
    for (const expected of shown) expect.soft(wording(all), command).toContain(wording(expected));
    return all;
  }

  await expect.poll(async () => (await json(['status'])).agents[0].state, { timeout: 30_000 }).toBe('done');
  expect(await next('see-who-needs-me')).toContain('1 needs you');
  await next('see-who-needs-me');

  for (let step = 0; step < 4; step++) await next('catch-up');
  expect((await run(['recap'], { cwd })).stdout).toContain('Nothing new');
  await next('catch-up');

  const [undoId] = (await next('undo-a-prompt')).match(/undo_\w+/);
  expect([read('src/importer.js'), read('src/cart.js')].join()).toMatch(/importOrders.*Math\.floor/s);
  await next('cut-spend');
  expect(await next('cut-spend')).toContain('Fix:');
  for (const heading of ['System prompt', 'no cache miss', 'VERDICT'])
    expect(await next('cut-spend')).toContain(heading);
  await next('undo-a-prompt', { id: undoId });
  expect(existsSync(join(cwd, 'src/importer.js'))).toBe(false);

  for (let step = 0; step < 3; step++) await next('share-a-run');
  expect([read('bug.html'), read('why.svg')]).toEqual([
    expect.stringMatching(/<html/),
    expect.stringMatching(/npm test/),
  ]);
  const colleague = { home: join(root, 'colleague') };
  const [runId] = (await next('share-a-run', colleague)).match(ID);
  await next('share-a-run', { ...colleague, id: runId });

  // The hand-off itself waits, because it makes Codex's run the last one.
  const handoff = take('hand-over').command;
  for (let step = 0; step < 2; step++) await next('hand-over');

  const [, winner] = (await next('compare-models')).match(/pass .*(run_\w+)/);
  expect(await next('compare-models', { id: winner })).toContain('Math.round');
  await next('compare-models', { id: winner });
  expect(read('src/cart.js')).toContain('Math.round');

  for (let step = 0; step < 2; step++) await next('test-instructions');
  expect(await next('test-instructions')).toMatch(/0\/1 .* 1\/1/);

  await terminal.type('/exit');
  await terminal.sees(/shell> \n/);
  await terminal.type(handoff);
  await terminal.sees('I will finish the rounding.');

  writeFileSync(join(cwd, 'agent.mjs'), codeBlocks('docs/guides/record-your-own-agent.md', 'js')[0]);
  expect(await next('record-your-own-agent')).toContain('recorded 1 turn');
  expect(await next('record-your-own-agent')).toContain('Name a colour.');
  await provider.close();
  await next('record-your-own-agent');

  expect([...waiting.values()].flat()).toEqual([]);
});
