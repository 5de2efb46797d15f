// Hooks load this file, so it imports as little as it can.
import { connect } from 'node:net';
import { nodeProgram } from '#server/config/home.ts';

/** Left to itself, V8 lets the garbage of a long-lived process take more memory than all the rest of it. */
const SMALL_HEAP = ['--max-semi-space-size=2', '--heap-growing-percent=20'];
/** In so small a heap, waking other threads costs more than the collecting that they take over. */
const ONE_COLLECTOR = '--single-threaded-gc';
/** Its work is many small steps, on which V8's quick compiler pays for itself and the optimising one does not. */
const QUICK_COMPILER = ['--always-sparkplug', '--no-opt'];

/** Beside Herdr's socket, and shorter than the name of its client socket, so it fits wherever Herdr's own do. */
export function watcherSocket(herdrSocket: string): string {
  return herdrSocket.replace(/(\.sock)?$/, '-lens.sock');
}

/** Makes a server's watcher look at Herdr now. False when there is no watcher. */
export function nudgeWatcher(herdrSocket: string): Promise<boolean> {
  return new Promise((resolve) => {
    const connection = connect(watcherSocket(herdrSocket));
    connection.on('error', () => resolve(false));
    connection.on('connect', () => {
      connection.destroy();
      resolve(true);
    });
  });
}

/** `env` is what Herdr gives a plugin's command. Of several watchers that racing hooks start, one stays. */
export async function wakeWatcher(env: NodeJS.ProcessEnv): Promise<void> {
  const { HERDR_SOCKET_PATH: socket, HERDR_PLUGIN_ROOT: root } = env;
  if (!socket || !root || (await nudgeWatcher(socket))) return;
  const { spawn } = await import('node:child_process');
  // With none of our pipes: a process that kept one would hold one of Herdr's 32 command slots for good.
  spawn(nodeProgram(), [...SMALL_HEAP, ONE_COLLECTOR, ...QUICK_COMPILER, `${root}/dist/watcher.js`], {
    env,
    cwd: '/',
    detached: true,
    stdio: 'ignore',
  }).unref();
}
