import { HerdlensError, messageOf } from '#server/model/error.ts';
import { oneLine } from '#server/model/format.ts';
import type { AgentStatus } from '#server/model/status.ts';
import { askWatcher, type WatcherAnswer } from '#server/signals/ask-watcher.ts';
import { detailOf } from '#server/signals/detail.ts';
import { fleet } from '#server/signals/fleet.ts';
import { overview } from '#server/signals/overview.ts';
import { currentSettings } from '#server/signals/settings.ts';
import { recoverRuns } from '#server/store/recover.ts';
import { dataVersion, isDeleted, type Store, storePath } from '#server/store/store.ts';
import { type Click, edited, type Key } from '#src/terminal/input.ts';
import { moved } from '#src/terminal/layout.ts';
import { type Frame, showScreen, type View } from '#src/terminal/screen.ts';
import { type Action, allActions } from './actions.ts';
import { keyAt } from './keys.ts';
import { paneControl } from './pane-control.ts';
import type { PaneAccess } from './pane-screen.ts';
import { type Line, layOut } from './render.ts';
import { locateSelection, type MissionControlState, selectedAgent, visibleAgents } from './state.ts';

const POLL_MS = 250;
/** Ages grow, and an agent may come to wait for its user, while the store is unchanged. So it is also read on a timer. */
const CLOCK_MS = 500;
const SETTLE_MS = 5000;
const DOUBLE_CLICK_MS = 500;

/** What the program that shows Mission Control adds to it. */
export interface Host {
  actions?: Action[];
  panes?: PaneAccess;
  /** Asked after each action. If that has taken the user elsewhere, Mission Control closes. */
  hasUserLeft?(): Promise<boolean>;
}

function readAgents(
  store: Store,
  known?: AgentStatus[],
): Pick<MissionControlState, 'now' | 'agents' | 'overview' | 'problem'> {
  const now = Date.now();
  const { problem } = currentSettings(store.home);
  return { now, agents: known ?? fleet(store, { now }), overview: overview(store, now), problem };
}

function editQuery(board: MissionControlState, key: Key): void {
  if (key === 'enter' || key === 'escape') board.mode = 'list';
  board.query = key === 'escape' ? '' : edited(board.query, key);
}

/** `first` are the agents of the first frame, from a caller that has them at hand. */
export function missionControlView(store: Store, host: Host, quit: () => void, first?: AgentStatus[]): Required<View> {
  let seen = dataVersion(store);
  let settledAt = Date.now();
  let isActing = false;
  let drawn: Line[] = [];
  let lastClick: { row: number; at: number; agentKey: string } | undefined;
  const board: MissionControlState = {
    ...readAgents(store, first),
    actions: [],
    mode: 'list',
    hidesFine: false,
    query: '',
    selection: { key: undefined, index: 0 },
    detail: undefined,
    message: undefined,
  };
  const control = host.panes && paneControl(host.panes, board);
  const actions = allActions(store, [...(control?.actions ?? []), ...(host.actions ?? [])]);
  board.actions = actions;

  function syncSelection(): Promise<void> | undefined {
    board.selection = locateSelection(board);
    const agent = selectedAgent(board);
    board.detail = agent && detailOf(store, agent, board.now);
    return control?.preview();
  }

  function refresh(): Promise<void> | undefined {
    if (isDeleted(store))
      throw new HerdlensError(
        'store-deleted',
        `${storePath(store.home)} was deleted or replaced. Open this screen again.`,
      );
    if (Date.now() - settledAt >= SETTLE_MS) {
      settledAt = Date.now();
      recoverRuns(store);
    }
    seen = dataVersion(store);
    Object.assign(board, readAgents(store));
    return syncSelection();
  }

  /** One at a time, so that a held key does not open ten panes. */
  async function runAction(action: Action): Promise<void> {
    const agent = selectedAgent(board);
    if (isActing) return;
    isActing = true;
    try {
      const text = await ('run' in action ? action.run() : agent && action.onAgent(agent));
      if (await host.hasUserLeft?.()) return quit();
      if (typeof text === 'string') board.message = { text, isError: false };
      void refresh();
    } catch (error) {
      board.message = { text: messageOf(error), isError: true };
    } finally {
      isActing = false;
    }
  }

  function goBack(): void {
    if (board.mode === 'detail') board.mode = 'list';
    else if (board.query !== '' || board.hidesFine) Object.assign(board, { query: '', hidesFine: false });
    else quit();
  }

  function navigate(key: Key): void {
    const agents = visibleAgents(board);
    const index = moved(key, board.selection.index, agents.length);
    if (index !== undefined) board.selection = { key: agents[index]?.key, index };
    else if (key === ' ' || key === 'enter') board.mode = board.mode === 'detail' ? 'list' : 'detail';
    else if (key === 'tab') board.hidesFine = !board.hidesFine;
    else if (key === '/') board.mode = 'search';
    else if (key === '?') board.mode = 'help';
    else if (key === 'escape') goBack();
    else if (key === 'q') quit();
  }

  function onKey(key: Key): void | Promise<void> {
    if (control?.view()) return control.view()?.onKey(key);
    board.message = undefined;
    const action = actions.find((each) => each.key === key);
    if (board.mode === 'search') editQuery(board, key);
    else if (board.mode === 'help') board.mode = 'list';
    else if (action) return runAction(action);
    else navigate(key);
    return syncSelection();
  }

  function onPaste(text: string): void | Promise<void> {
    if (control?.view()) return control.view()?.onPaste(text);
    if (board.mode === 'search') board.query += oneLine(text);
    return syncSelection();
  }

  /** A click selects an agent, and a second one is Enter. The first may have scrolled another row under the pointer. */
  function onClick({ row, column }: Click): void | Promise<void> {
    if (control?.view()) return;
    const { agentKey, hints } = drawn[row] ?? {};
    const key = board.mode === 'help' ? 'escape' : hints && keyAt(hints, column);
    if (key) return onKey(key);
    const isDouble = lastClick?.row === row && Date.now() - lastClick.at < DOUBLE_CLICK_MS;
    const isSecond = lastClick?.agentKey === board.selection.key && (isDouble || agentKey === board.selection.key);
    if (!agentKey && !isDouble) return;
    Object.assign(board, { mode: 'list', message: undefined });
    lastClick = isSecond || !agentKey ? undefined : { row, at: Date.now(), agentKey };
    if (isSecond) return onKey('enter');
    board.selection = { ...board.selection, key: agentKey };
    return syncSelection();
  }

  function poll(): Promise<void> | undefined {
    if (control?.view()) return control.view()?.poll();
    return dataVersion(store) !== seen || Date.now() - board.now >= CLOCK_MS ? refresh() : undefined;
  }

  function render(frame: Frame): string[] {
    const view = control?.view();
    if (view?.render) return view.render({ ...frame, width: frame.width - 2 }).map((line) => line && ` ${line}`);
    drawn = layOut(board, frame);
    return drawn.map(({ text }) => text);
  }

  void syncSelection();
  return { render, onKey, onPaste, onClick, tick: { everyMs: POLL_MS, run: poll } };
}

/** Shows every live agent until the user quits. `asked` is from a caller that has already asked the watcher for them. */
export async function missionControl(
  store: Store,
  host: Host = {},
  asked?: WatcherAnswer<AgentStatus[]>,
): Promise<void> {
  const fromWatcher = asked ?? (await askWatcher(store.home, 'fleet'));
  const agents = await fromWatcher(store);
  return showScreen((screen) => missionControlView(store, host, screen.close, agents));
}
