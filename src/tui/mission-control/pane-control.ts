// The part of Mission Control that needs a host's panes: the selected agent's screen, answering it, and prompting it.
import type { AgentStatus } from '#server/model/status.ts';
import type { Action } from './actions.ts';
import { answerView } from './answer.ts';
import { nextShown, type PaneAccess, type PaneView, type ShownScreen } from './pane-screen.ts';
import { promptView } from './send-prompt.ts';
import { type MissionControlState, selectedAgent } from './state.ts';

interface PaneControl {
  actions: Action[];
  /** Reads the selected agent's pane into `board.paneScreen`, if it is blocked or known only by its screen. */
  preview(): Promise<void>;
  /** The view that has the whole screen, and all keys, while the user answers or prompts. */
  view(): PaneView | undefined;
}

function isBlocked({ state, pane }: AgentStatus): boolean {
  return pane !== null && state === 'blocked';
}

function isWaiting({ state, pane }: AgentStatus): boolean {
  return pane !== null && (state === 'idle' || state === 'done');
}

/** Takes the keys while a pane is read, so that a prompt which is typed at once is not taken for commands. */
function waitingView(typed: ((view: PaneView) => unknown)[]): PaneView {
  return {
    onKey: (key) => void typed.push((view) => view.onKey(key)),
    onPaste: (text) => void typed.push((view) => view.onPaste(text)),
    poll: async () => {},
  };
}

export function paneControl(panes: PaneAccess, board: MissionControlState): PaneControl {
  const drafts = new Map<string, string>();
  let view: PaneView | undefined;
  let previewed: string | undefined;

  function close(text?: string): void {
    view = undefined;
    board.paneScreen = undefined;
    board.message = text === undefined ? undefined : { text, isError: false };
  }

  /** A host that does not answer costs the preview, and not the list. */
  async function read(agent: AgentStatus): Promise<ShownScreen | undefined> {
    const screen = await panes.read(agent).catch(() => undefined);
    return screen && nextShown(board.paneScreen, screen);
  }

  async function preview(): Promise<void> {
    const selected = selectedAgent(board);
    const agent = selected && (isBlocked(selected) || selected.link === 'none') ? selected : undefined;
    if (agent?.key !== previewed) board.paneScreen = undefined;
    previewed = agent?.key;
    const shown = agent && (await read(agent));
    if (agent?.key === previewed) board.paneScreen = shown;
  }

  /** `start` gives the view, or says why the agent cannot have it. */
  async function open(agent: AgentStatus, start: (shown: ShownScreen) => PaneView | string): Promise<unknown> {
    const typed: Parameters<typeof waitingView>[0] = [];
    view = waitingView(typed);
    const shown = board.paneScreen ?? (await read(agent));
    const started = shown ? start(shown) : 'is in no pane that can be read from here.';
    view = typeof started === 'string' ? undefined : started;
    if (typeof started === 'string') return `${agent.name} ${started}`;
    return Promise.all(typed.map((replay) => view && replay(view)));
  }

  function noDialog({ key }: AgentStatus): string {
    const asking = board.agents.find((other) => other.key !== key && isBlocked(other));
    return `shows no dialog.${asking ? ` ${asking.name} waits for an answer: select it, and press a.` : ''}`;
  }

  function answer(agent: AgentStatus): Promise<unknown> {
    return open(agent, (shown) => (shown.isAsking ? answerView(panes, agent, shown, close) : noDialog(agent)));
  }

  function prompt(agent: AgentStatus): Promise<unknown> {
    return open(agent, (shown) => {
      if (shown.isAsking) return 'waits at a dialog. Press a to answer that first.';
      return isWaiting(agent) ? promptView(panes, agent, shown, drafts, close) : 'is not waiting for a prompt.';
    });
  }

  return {
    actions: [
      { key: 'a', hint: 'answer', help: 'Answer its dialog with your keys', suits: isBlocked, onAgent: answer },
      { key: 'p', hint: 'prompt', help: 'Send it a prompt, if it is waiting', suits: isWaiting, onAgent: prompt },
    ],
    preview,
    view: () => view,
  };
}
