import { isLauncher } from '#server/agents/registry.ts';
import type { AgentStatus } from '#server/model/status.ts';
import type { Store } from '#server/store/store.ts';
import { withStore } from '#server/store/with-store.ts';
import type { Action } from '#src/tui/mission-control/actions.ts';
import { missionControl } from '#src/tui/mission-control/run.ts';
import type { Plugin } from '../plugin.ts';
import type { PaneStatus } from '../status.ts';
import { wakeWatcher } from '../wake.ts';
import { requireHere } from './agents.ts';
import { paneAccess } from './pane-access.ts';

/** What the keys do is loaded when one is pressed, so that the first frame comes soon. */
function herdrActions(plugin: Plugin, store: Store, onFocus: () => void): Action[] {
  const here = (agent: AgentStatus): PaneStatus => requireHere(plugin, agent);
  return [
    {
      key: 'enter',
      hint: 'focus',
      help: 'Go to its pane',
      onAgent: (agent) => plugin.herdr.call('pane.focus', { pane_id: here(agent).pane.paneId }).then(onFocus),
    },
    {
      key: 'd',
      hint: 'dashboard',
      help: 'Open it in the dashboard',
      onAgent: async (agent) => (await import('./dashboard.ts')).showDashboard(plugin, agent),
    },
    {
      key: 'f',
      hint: 'fork',
      help: 'Fork it into a new pane',
      suits: ({ link }) => link === 'recorded',
      onAgent: async (agent) => (await import('./fork.ts')).forkBeside(plugin, store, here(agent)),
    },
    {
      key: 'h',
      hint: 'hand off',
      help: 'Hand its task to another agent or account',
      onAgent: async (agent) => (await import('./handoff.ts')).handOffBeside(plugin, store, here(agent)),
    },
    {
      key: 'r',
      hint: 'relaunch recorded',
      help: 'Relaunch its session under the recorder',
      suits: ({ agent, link }) => link !== 'recorded' && isLauncher(agent),
      onAgent: async (agent) => (await import('./relaunch.ts')).offerRelaunch(plugin, store, [here(agent)]),
    },
    {
      key: 'J',
      help: 'Jump to the agent that most needs you',
      run: async () => (await import('./jump.ts')).jump(plugin),
    },
    {
      key: 'R',
      help: 'Relaunch every unrecorded session',
      run: async () => (await import('./relaunch.ts')).relaunchAllPane(plugin),
    },
    {
      key: 'B',
      help: "Refresh the sidebar's badges",
      run: () => wakeWatcher(plugin.herdrEnv).then(() => 'Refreshed.'),
    },
    {
      key: 'i',
      help: 'Quick Start: launch, set up, footprint, doctor',
      run: async () => (await import('../setup/panes.ts')).quickStartPane(plugin),
    },
    {
      key: 'T',
      help: 'Keep Mission Control open in a tab',
      run: async () => (await import('./mission-control-tab.ts')).goToMissionControlTab(plugin),
    },
  ];
}

/** Stands in front of the user's panes, and so closes once an action has taken them to one. */
export function missionControlPane(plugin: Plugin): Promise<void> {
  const start = plugin.herdrEnv.HERDR_PANE_ID ?? plugin.origin.paneId;
  // A popup leaves the focus with the pane behind it, so going to that one changes nothing that Herdr could tell.
  let hasFocused = false;
  async function hasUserLeft(): Promise<boolean> {
    return hasFocused || (await plugin.herdr.call('pane.layout', {})).layout.focused_pane_id !== start;
  }
  return withStore(plugin.home, (store) => {
    const actions = herdrActions(plugin, store, () => (hasFocused = true));
    return missionControl(store, { actions, panes: paneAccess(plugin), hasUserLeft });
  });
}

export function missionControlTabPane(plugin: Plugin): Promise<void> {
  return withStore(plugin.home, (store) =>
    missionControl(store, { actions: herdrActions(plugin, store, () => {}), panes: paneAccess(plugin) }),
  );
}
