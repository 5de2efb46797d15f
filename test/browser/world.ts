// A throwaway user with the real agent CLIs, a stand-in provider, and Chromium.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { shellQuote } from '#server/model/format.ts';
import { agentEnv } from '#test/support/agent-env.ts';
import { launchChromium } from '#test/support/chromium.mjs';
import { HERDLENS } from '#test/support/cli.ts';
import { startProvider } from '#test/support/provider.ts';

const PATIENCE_MS = 30_000;

export const eventually = (read) => expect.poll(read, { timeout: PATIENCE_MS });

export async function createWorld({ cache = undefined } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'hl-')));
  const [home, cwd, lens] = ['home', 'shop', 'lens'].map((name) => join(root, name));
  for (const dir of [home, cwd, lens]) mkdirSync(dir);
  writeFileSync(join(lens, 'config.toml'), '[dashboard]\nport = 0\n');
  let script = [];
  const provider = await startProvider({
    cache,
    script: (turn) => (turn.kind === 'main' ? script[turn.index] : undefined),
  });
  const upstreams = ['ANTHROPIC', 'OPENAI', 'XAI'].map((name) => [`HERDLENS_UPSTREAM_${name}`, provider.url]);
  const browser = await launchChromium();
  const children = [];

  function start(program, args, env = {}, options = {}) {
    const ours = { PATH: process.env.PATH, HOME: home, HERDLENS_HOME: lens, ...Object.fromEntries(upstreams) };
    const child = execa(program, args, {
      cwd,
      env: { ...ours, ...env },
      extendEnv: false,
      stdin: 'ignore',
      reject: false,
      ...options,
    });
    children.push(child);
    return child;
  }

  async function herdlens(...args) {
    const { env } = agentEnv({ agent: 'claude', home, prompt: 'unused' });
    const { stdout, stderr } = await start(process.execPath, [HERDLENS, ...args, '--json'], env);
    if (stdout === '') throw new Error(stderr);
    return JSON.parse(stdout);
  }

  /** Resolves when the agent exits. Unrecorded, it leaves only its transcript. */
  function runAgent(agent, prompt, steps, { args = [], recorded = true } = {}) {
    script = steps;
    const { argv, env } = agentEnv({ agent, home, prompt, args, baseUrl: recorded ? undefined : provider.url });
    return recorded ? start(process.execPath, [HERDLENS, ...argv], env) : start(argv[0], argv.slice(1), env);
  }

  async function record(...args) {
    const { exitCode, stderr } = await runAgent(...args);
    expect(exitCode, stderr).toBe(0);
    return (await herdlens('list')).runs[0].id;
  }

  /** Records one run of Claude Code that answers several prompts. Each has its own steps. */
  async function converse(stepsByPrompt) {
    const args = ['-p', '--verbose', '--input-format', 'stream-json', '--output-format', 'stream-json'];
    const { argv, env } = agentEnv({ agent: 'claude', home, interactive: true, args });
    const child = start(process.execPath, [HERDLENS, ...argv], env, { stdin: 'pipe' });
    const prompts = Object.entries(stepsByPrompt);
    function sendNext() {
      const [content, steps] = prompts.shift() ?? [];
      if (!content) return child.stdin.end();
      script = steps;
      child.stdin.write(`${JSON.stringify({ type: 'user', message: { role: 'user', content } })}\n`);
    }
    sendNext();
    for await (const line of child) if (JSON.parse(line).type === 'result') sendNext();
    return (await herdlens('list')).runs[0].id;
  }

  /** Runs a line in a terminal outside the project, and answers its question with yes. */
  async function paste(line, steps = []) {
    script = steps;
    const { env } = agentEnv({ agent: 'claude', home, prompt: 'unused' });
    writeFileSync(join(root, 'herdlens'), `#!/bin/sh\nexec ${shellQuote(process.execPath, HERDLENS)} "$@"\n`, {
      mode: 0o755,
    });
    const args = ['--quiet', '--return', '--command', line, '/dev/null'];
    const child = start('script', args, { ...env, PATH: `${root}:${env.PATH}` }, { cwd: root, stdin: 'pipe' });
    child.stdout.on('data', (shown) => /\[y\/n\]|\(y\/n\)/i.test(shown) && child.stdin.write('y\n'));
    const { exitCode, stdout } = await child;
    expect(exitCode, stdout).toBe(0);
  }

  /** The test fails if the page throws, breaks its policy, opens a dialog or asks another origin for anything. */
  async function visit(url, options = {}) {
    const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
    await context.grantPermissions(['clipboard-read', 'clipboard-write']);
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('dialog', (dialog) => faults.push(`dialog: ${dialog.message()}`));
    page.on('console', (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
    page.on('request', (sent) => new URL(sent.url()).origin === new URL(url).origin || faults.push(sent.url()));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  }

  async function open(run, options) {
    return visit((await herdlens('open', ...(run ? [run] : []), '--no-browser')).url, options);
  }

  /** Opens a run on its newest model call. */
  async function openCalls(run, options) {
    const page = await open(run, options);
    await button(page, 'Model calls').click();
    return page;
  }

  async function close() {
    for (const child of children) child.kill();
    await Promise.all([...children, browser.close()]);
    await herdlens('hub', 'stop');
    await provider.close();
    rmSync(root, { recursive: true, force: true, maxRetries: 10 });
  }

  return { root, cwd, lens, provider, herdlens, runAgent, record, converse, paste, visit, open, openCalls, close };
}

export const rowsOf = (page, list) => page.getByRole('listbox', { name: list }).getByRole('option');
export const chosenIn = (page, list) =>
  page.getByRole('listbox', { name: list }).getByRole('option', { selected: true });
export const button = (page, name) => page.getByRole('button', { name, exact: true });
export const region = (page, name) => page.getByRole('region', { name, exact: true });

/** Waits until some part of the page has all of these words. */
export async function shows(part, ...texts) {
  for (const text of texts)
    await eventually(async () => (await part.allInnerTexts()).join('\n'))[
      text instanceof RegExp ? 'toMatch' : 'toContain'
    ](text);
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** A tool call that lasts until the test makes the file. */
export const waitingFor = (file, output) => ({ shell: `until [ -e ${file} ]; do sleep 0.1; done; echo ${output}` });
