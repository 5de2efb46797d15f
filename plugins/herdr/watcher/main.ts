// Starts and stops the watcher. Each Herdr server has one, on the store that the user's shell would choose.
import { type Env, homeAt } from '#server/config/home.ts';
import { tryLock } from '#server/store/lock.ts';
import { watcherLock } from '#server/store/panes.ts';
import { openStore, setBusyWait } from '#server/store/store.ts';
import { herdrAt } from '../client.ts';
import { herdrPaths } from '../paths.ts';
import { loadPlugin } from '../plugin.ts';
import { onWatcherStart } from '../setup/welcome.ts';
import { refreshShellPaths } from '../shell-env.ts';
import { removeTabBarLine } from '../tab-bar.ts';
import { wakeWatcher, watcherSocket } from '../wake.ts';
import { answerCommands } from './answers.ts';
import type { WatcherExit } from './install-changes.ts';
import { type Log, openLog } from './log.ts';
import { followInBackground } from './transcripts.ts';
import { openWakeSignal, type WakeSignal } from './wake-signal.ts';
import { watch } from './watch.ts';

/** Waiting for the write lock blocks every badge, so it is better to give up and try in the next pass. */
const BUSY_WAIT_MS = 100;

async function serve(herdrEnv: Env, wakeSignal: WakeSignal, log: Log, stop: AbortController): Promise<WatcherExit> {
  await refreshShellPaths(herdrEnv);
  const plugin = await loadPlugin(herdrEnv);
  const store = openStore(plugin.home);
  setBusyWait(store, BUSY_WAIT_MS);
  // Tells the store's readers that our panes are current.
  const lock = tryLock(plugin.home, watcherLock(plugin.herdr.socket), 1000);
  const followed = followInBackground(plugin, log, stop.signal);
  const stopAnswering = await answerCommands(store, log);
  onWatcherStart(plugin).catch(log);
  try {
    return await watch(plugin, store, wakeSignal, log, stop.signal);
  } finally {
    wakeSignal.close();
    stop.abort();
    stopAnswering();
    removeTabBarLine(plugin.herdr.socket);
    lock?.release();
    store.close();
    await followed;
  }
}

/** `herdrEnv` is the environment of the hook or action that started the watcher. */
export async function runWatcher(herdrEnv: Env, stop: AbortController): Promise<void> {
  const paths = herdrPaths(herdrEnv);
  // This lock is in the plugin's folder, so that a second watcher exits before it starts a shell to find the store.
  const lock = tryLock(homeAt(paths.pluginState), watcherLock(paths.socket));
  if (!lock) return;
  const log = openLog(paths);
  const wakeSignal = await openWakeSignal(watcherSocket(paths.socket));
  const ending = await serve(herdrEnv, wakeSignal, log, stop).catch(log);
  wakeSignal.close();
  lock.release();

  // A restarted Herdr may have run its start-up hook while we were still on our way out.
  if (!ending?.root) return;
  const successor = { ...herdrEnv, HERDR_PLUGIN_ROOT: ending.root };
  await herdrAt(paths.socket)
    .call('ping', {})
    .then(() => wakeWatcher(successor), log);
}
