// Moves a pane that is not being recorded under the recorder: once its agent rests, it quits and resumes its session.
import { setTimeout as sleep } from 'node:timers/promises';
import { HerdlensError } from '../../server/model/error.ts';
import type { Pane } from '../../server/model/pane.ts';
import { runOfSession } from '../../server/store/runs.ts';
import { readStates, writeState } from '../../server/store/state.ts';
import type { Store } from '../../server/store/store.ts';
import { type Herdr, unlessGone } from './client.ts';
import { commandLine, type Launch, launchInTab } from './launch.ts';
import type { Plugin } from './plugin.ts';
import type { ProcessInfo } from './protocol.ts';
import { resumeLaunch } from './sessions.ts';

/** An agent quits on two presses close together. The first pair may do no more than clear a draft. */
const DOUBLE_PRESS_MS = 200;
const PRESS_AGAIN_MS = 2000;
const PATIENCE_MS = 20_000;
const POLL_MS = 100;

const SHELL = /^-?((ba|da|fi|k|tc|z)?sh|nu|pwsh|xonsh|elvish)$/;

function keyPrefix(socket: string): string {
  return `relaunch:${socket}:`;
}

export function isAtRest({ state }: Pane): boolean {
  return state === 'idle' || state === 'done';
}

/** Leaves the user's agreement for the watcher. It covers this session in this terminal, and nothing that replaces it. */
export function requestRelaunch(store: Store, { socket, terminalId, link }: Pane): void {
  if (link.kind === 'transcript') writeState(store, keyPrefix(socket) + terminalId, link.sessionId);
}

/** The agreed relaunches that can start now. Each is handed out once. */
export function takeRelaunches(
  { herdr: { socket }, env }: Plugin,
  store: Store,
  panes: Pane[],
): { pane: Pane; launch: Launch }[] {
  return [...readStates<string>(store, keyPrefix(socket))].flatMap(([terminalId, sessionId]) => {
    const pane = panes.find((candidate) => candidate.terminalId === terminalId);
    const isSame = pane?.link.kind === 'transcript' && pane.link.sessionId === sessionId;
    if (isSame && !isAtRest(pane)) return [];
    writeState(store, keyPrefix(socket) + terminalId, undefined);
    const launch = isSame && resumeLaunch(pane.agent, sessionId, runOfSession(store, sessionId), env);
    return isSame && launch ? [{ pane, launch }] : [];
  });
}

/** Not by `shell_pid`: the agent may have been started in a subshell, or be the pane's first process itself. */
function isAtPrompt({ foreground_processes: processes }: ProcessInfo): boolean {
  return processes.length > 0 && processes.every(({ name }) => SHELL.test(name));
}

/** Ctrl-C, as a typed `/exit` would be sent along with any draft, and a signal would leave the terminal in raw mode. */
async function askToQuit(herdr: Herdr, pane_id: string): Promise<void> {
  const press = (): Promise<unknown> => unlessGone(herdr.call('pane.send_input', { pane_id, keys: ['ctrl+c'] }));
  await Promise.all([press(), sleep(DOUBLE_PRESS_MS).then(press)]);
}

async function quitAgent(herdr: Herdr, pane_id: string): Promise<'at-prompt' | 'closed' | 'still-running'> {
  let wasAtPrompt = false;
  let askedAt = 0;
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    const info = (await unlessGone(herdr.call('pane.process_info', { pane_id })))?.process_info;
    if (!info) return 'closed';
    // Twice over, as a wrapper script outlives its agent by a moment.
    if (wasAtPrompt && isAtPrompt(info)) return 'at-prompt';
    wasAtPrompt = isAtPrompt(info);
    if (wasAtPrompt || Date.now() - askedAt < PRESS_AGAIN_MS) continue;
    await askToQuit(herdr, pane_id);
    askedAt = Date.now();
  }
  return 'still-running';
}

export async function relaunch(plugin: Plugin, pane: Pane, launch: Launch): Promise<void> {
  const { paneId, workspaceId, agent, label, cwd } = pane;
  switch (await quitAgent(plugin.herdr, paneId)) {
    case 'at-prompt':
      await plugin.herdr.call('pane.send_input', { pane_id: paneId, text: commandLine(launch), keys: ['enter'] });
      return;
    case 'closed':
      await launchInTab({ ...plugin, origin: { workspaceId, cwd: cwd ?? plugin.origin.cwd } }, { ...launch, label });
      return;
    case 'still-running':
      throw new HerdlensError(
        'relaunch-failed',
        `${agent} in ${label} did not quit. Quit it, then run: herdlens ${launch.args.join(' ')}`,
      );
  }
}
