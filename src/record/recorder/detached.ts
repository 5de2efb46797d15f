import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Server } from 'node:net';
import { distFile, type Env, nodeProgram } from '#server/config/home.ts';
import type { Summary } from '#server/recording/extension.ts';
import type { FromLauncher, FromRecorder, RecorderHandle, StartRecorder } from './host.ts';
import type { RecorderSpec } from './spec.ts';

/** A recorder on a machine that is swapping may be silent for several seconds, and killing it cuts its calls. */
export const HUNG_AFTER_SECONDS = 15;

/**
 * Counts the seconds that this process has been running. The clock would not do: it goes on while the laptop sleeps or
 * the launcher is stopped by Ctrl-Z, and the recorder would then seem to have been silent for hours.
 */
function everySecond(tick: (count: number) => void): () => void {
  let count = 0;
  const timer = setInterval(() => tick(++count), 1000).unref();
  return () => clearInterval(timer);
}

/** Continues a recorder that was stopped, which loses nothing, and reports one that still does not answer. */
function watchRecorder(recorder: ChildProcess, onHang: () => void): () => void {
  let askedAt: number | undefined;
  recorder.on('message', () => {
    askedAt = undefined;
  });
  return everySecond((now) => {
    if (askedAt === undefined) {
      askedAt = now;
      recorder.send({ type: 'ping' } satisfies FromLauncher);
    } else if (now - askedAt < HUNG_AFTER_SECONDS) recorder.kill('SIGCONT');
    else onHang();
  });
}

const RESTART_PAUSE_MS = 1000;
const LOST: Summary = {
  turns: 0,
  isUncounted: true,
  notices: ['The recorder stopped as the run ended, so its last moments may be missing.'],
};
/** Time for a hung recorder to be replaced, and for the new one to end the run. */
const LONGEST_EXIT_SECONDS = HUNG_AFTER_SECONDS + 5;
const UNFINISHED: Summary = {
  turns: 0,
  isUncounted: true,
  notices: [
    'The recorder has not finished storing this run, and was left to go on. `herdlens list` shows what it has.',
  ],
};

/** The part of `setRecorderV8Flags` that can only be set as Node starts. */
const NODE_FLAGS = ['--max-semi-space-size=1', '--v8-pool-size=1'];
/** glibc would keep a pool of freed memory for each thread. */
const ALLOCATOR = { MALLOC_ARENA_MAX: '1' };

export async function reservePort(port = 0): Promise<Server> {
  const server = createServer().listen(port, '127.0.0.1');
  await once(server, 'listening');
  return server;
}

/** The recorder inherits the listening socket, so the agent can start at once: its first calls wait in the backlog. */
function spawnRecorder(reservation: Server, env: Env): ChildProcess {
  const { fd } = (reservation as Server & { _handle: { fd: number } })._handle;
  const child = spawn(nodeProgram(), [...NODE_FLAGS, distFile('recorder.js')], {
    detached: true,
    cwd: '/',
    env: { ...ALLOCATOR, ...env },
    stdio: ['ignore', 'ignore', 'ignore', 'ipc', fd],
  });
  reservation.close();
  return child;
}

/** Keeps a detached recorder running on one port until the agent has exited. */
class DetachedRecorder implements RecorderHandle {
  readonly #spec: RecorderSpec;
  readonly #env: Env;
  readonly #port: number;
  /** What a new recorder must be told again. */
  readonly #history: FromLauncher[] = [];
  #child: ChildProcess | undefined;
  #restarts = 0;
  #stopWatching: (() => void) | undefined;
  #finish: ((summary: Summary) => void) | undefined;
  #isFinished = false;

  constructor(spec: RecorderSpec, reservation: Server, env: Env) {
    this.#spec = spec;
    this.#env = env;
    this.#port = (reservation.address() as AddressInfo).port;
    this.#start(reservation);
  }

  agentStarted(pid: number): void {
    this.#send({ type: 'agent-started', pid });
  }

  agentExited(exitCode: number | null): Promise<Summary> {
    this.#restarts = 0;
    this.#send({ type: 'agent-exited', exitCode });
    const stopCounting = everySecond((seconds) => seconds === LONGEST_EXIT_SECONDS && this.#finish?.(UNFINISHED));
    return new Promise((resolve) => {
      this.#finish = (summary) => {
        stopCounting();
        this.#release();
        resolve(summary);
      };
    });
  }

  #release(): void {
    this.#isFinished = true;
    this.#stopWatching?.();
    this.#child?.removeAllListeners('close').unref();
    if (this.#child?.connected) this.#child.disconnect();
  }

  #send(message: FromLauncher): void {
    this.#history.push(message);
    this.#child?.send(message);
  }

  #start(reservation: Server, lostTo?: string): void {
    // Not `performance`, whose first use loads a module ahead of the agent's start.
    const startedAt = process.uptime();
    const child = spawnRecorder(reservation, this.#env);
    this.#child = child;
    // A message to a recorder that has just died; its `close` follows.
    child.on('error', () => {});
    child.on('message', (message: FromRecorder) => message !== 'pong' && this.#finish?.(message));
    let hang: string | undefined;
    this.#stopWatching = watchRecorder(child, () => {
      hang = `it did not answer for ${HUNG_AFTER_SECONDS} seconds`;
      child.kill('SIGKILL');
    });
    child.on('close', (code, signal) => {
      this.#stopWatching?.();
      this.#child = undefined;
      if ((process.uptime() - startedAt) * 1000 > RESTART_PAUSE_MS) this.#restarts = 0;
      this.#restart(hang ?? signal ?? `exit code ${code}`);
    });
    for (const message of [{ type: 'start', spec: this.#spec, lostTo }, ...this.#history]) child.send(message);
  }

  #restart(lostTo: string): void {
    if (this.#finish && this.#restarts > 1) this.#finish(LOST);
    else {
      const retry = (): Promise<void> =>
        reservePort(this.#port).then(
          (reservation) => (this.#isFinished ? void reservation.close() : this.#start(reservation, lostTo)),
          () => this.#restart(lostTo),
        );
      setTimeout(retry, this.#restarts++ > 1 ? RESTART_PAUSE_MS : 0);
    }
  }
}

/** `env` is the user's own, whose secrets the recorder must recognise. */
export function detached(env: Env): StartRecorder {
  return (spec, reservation) => new DetachedRecorder(spec, reservation, env);
}
