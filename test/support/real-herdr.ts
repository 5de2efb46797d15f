// The real `herdr` on PATH, in tmux, for a new user who has the three real agent CLIs and a stand-in provider.
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa, execaSync } from 'execa';
import { expect, onTestFinished, vi } from 'vitest';
import { shellQuote } from '#server/model/format.ts';
import { agentEnv } from './agent-env.ts';
import { HERDLENS } from './cli.ts';
import { endProcess } from './herdr/processes.ts';
import { startProvider } from './provider.ts';
import { scratchDir } from './scratch.ts';

/** What each agent shows once it takes a prompt. */
export const READY = { claude: /for shortcuts|shift\+tab/i, codex: /›/, grok: /❯/ };

/** Herdr would otherwise open its first-run dialog, look for updates and play sounds. */
const QUIET = `onboarding = false

[update]
version_check = false
manifest_check = false

[ui.sound]
enabled = false
`;

export function eventually<T>(check: () => T | Promise<T>, timeout = 60_000): Promise<T> {
  return vi.waitFor(check, { timeout, interval: 200 });
}

/** Herdr's server, Codex's daemon and our watcher all leave their parents, but each keeps the user's HOME. */
function processesOf(home: string): { pid: number; command: string }[] {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const read = (name: string) => readFileSync(`/proc/${pid}/${name}`, 'utf8').split('\0');
      return read('environ').includes(`HOME=${home}`) ? [{ pid: Number(pid), command: read('cmdline').join(' ') }] : [];
    } catch {
      return []; // It is no process, or it has ended.
    }
  });
}

function callHerdr(socket: string, method: string, params: object) {
  return new Promise((settle, fail) => {
    const connection = connect(socket);
    connection.write(`${JSON.stringify({ id: 'test', method, params })}\n`);
    connection.on('close', () => fail(new Error(`${method}: Herdr hung up`)));
    createInterface(connection)
      .on('error', fail)
      .once('line', (line) => {
        const { result, error } = JSON.parse(line);
        if (error) fail(new Error(`${method}: ${error.code}: ${error.message}`));
        else settle(result);
        connection.destroy();
      });
  });
}

function newUser(baseUrl: string, project: string) {
  const root = scratchDir();
  const [home, cwd, bin] = ['home', project, 'bin'].map((name) => join(root, name));
  for (const folder of [home, cwd, bin]) mkdirSync(folder);
  symlinkSync(HERDLENS, join(bin, 'herdlens'));
  const setups = Object.keys(READY).map((agent) => agentEnv({ agent, home, cwd, baseUrl, interactive: true }));
  const env: Record<string, string> = Object.assign({}, ...setups.map((setup) => setup.env));
  env.PATH = `${bin}:${env.PATH}`;

  /** Writes a file, by a path from the home folder. */
  function write(path: string, text: string) {
    mkdirSync(dirname(resolve(home, path)), { recursive: true });
    writeFileSync(resolve(home, path), text);
  }
  /** Never rejects: look at `exitCode`. */
  const run = (program: string, args: string[]) =>
    execa(program, args, { cwd, env, extendEnv: false, reject: false, stdin: 'ignore' });

  // Debian's /etc/profile resets PATH in a login shell.
  write('.bashrc', `export PATH=${shellQuote(env.PATH)}\nPS1='$ '\n`);
  write('.profile', '. ~/.bashrc\n');
  write(join(cwd, 'README.md'), 'A shop.\n');
  const commit = 'git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm start';
  execaSync('sh', ['-c', commit], { cwd, env, extendEnv: false });

  const processes = () => processesOf(home);
  onTestFinished(() =>
    eventually(async () => {
      await Promise.all(processes().map(({ pid }) => endProcess(pid, 'SIGKILL')));
      expect(processes()).toEqual([]);
    }),
  );
  return { root, home, cwd, env, write, run, processes };
}

/** `config` is added to Herdr's config.toml. Nothing is installed, and Herdr is not running until `start()`. */
export async function realHerdr({ script = 'hello', config = '', columns = 160, rows = 45, project = 'my shop' } = {}) {
  const provider = await startProvider({ script });
  onTestFinished(provider.close);
  const user = newUser(provider.url, project);
  const folder = join(user.home, '.config/herdr');
  const configFile = join(folder, 'config.toml');
  user.write(configFile, QUIET + config);

  const tmux = async (...args: string[]) =>
    (await user.run('tmux', ['-u', '-S', join(user.root, 'tmux'), ...args])).stdout;
  const api = (method: string, params = {}) => callHerdr(join(folder, 'herdr.sock'), method, params);
  const panes = async () => (await api('pane.list')).panes;
  const herdr = (...args: string[]) => user.run('herdr', args);
  const herdlens = (...args: string[]) => user.run('herdlens', args);

  const screen = () => tmux('capture-pane', '-p');
  const colouredScreen = () => tmux('capture-pane', '-p', '-e', '-N');
  /** What is left of the sidebar's edge. */
  const sidebar = async () => (await screen()).replace(/ *│.*/g, '');
  const sees = (pattern: RegExp | string, look = screen) =>
    eventually(async () => expect(await look()).toMatch(pattern));

  /** Sends keys by tmux's names for them, such as `Enter` and `C-c`. */
  const keys = (...names: string[]) => tmux('send-keys', ...names);
  /** Presses Herdr's prefix, and then a key. */
  const press = (key: string) => keys('C-b', key);

  /** Types a line. A TUI takes an Enter that comes with the text for part of a paste. */
  async function type(text: string) {
    await keys('-l', text);
    await sees(text.slice(-20));
    await sleep(400);
    await keys('Enter');
  }

  /** Gives a prompt to the agent in the focused pane once it is ready, and waits until the provider has it. */
  async function ask(agent: keyof typeof READY, prompt: string) {
    await eventually(async () => expect((await panes()).find(({ focused }) => focused).agent).toBe(agent));
    await sees(READY[agent]);
    await type(prompt);
    const submit = async () => {
      const asked = provider.requests.some(({ body }) => JSON.stringify(body ?? '').includes(prompt));
      if (!asked) await keys('Enter');
      expect(asked, await screen()).toBe(true);
    };
    await vi.waitFor(submit, { timeout: 60_000, interval: 1000 });
  }

  async function start() {
    const size = ['-x', String(columns), '-y', String(rows)];
    const outsideTmux = ['env', '-u', 'TMUX', '-u', 'TMUX_PANE', '-u', 'TERM_PROGRAM'];
    await tmux('new-session', '-d', ...size, ...outsideTmux, 'herdr', ';', 'set', 'status', 'off');
    await eventually(async () => expect(await panes()).not.toEqual([]));
    await sees('│');
  }

  async function stop() {
    await herdr('server', 'stop');
    await eventually(() => expect(api('ping')).rejects.toThrow());
    await tmux('kill-server');
  }

  const invoke = (action: string) => api('plugin.action.invoke', { action_id: `herdlens.${action}` });
  const terminal = { screen, colouredScreen, sidebar, sees, keys, press, type, ask };
  return { user, provider, configFile, herdr, herdlens, api, panes, invoke, start, stop, ...terminal };
}
