// A server's workspaces, tabs and panes, the events that their changes emit, and the records that describe them.
import { randomBytes } from 'node:crypto';
import { compact, insist } from './rules.ts';
import { createTokens } from './tokens.ts';

const DIGITS = '123456789ABCDEFGHJKMNPQRSTVWXYZ0';
const numeral = (count: number) => (count > 32 ? numeral(Math.floor((count - 1) / 32)) : '') + DIGITS[(count - 1) % 32];
export const newTerminalId = () => `term_${randomBytes(6).toString('hex')}`;

export function createSession(emit: (event: string, data: object) => void, now: () => number) {
  const workspaces = [];
  const panes = [];
  let focused: object;
  let changes = 0;

  const tabs = () => [...new Set(panes.map((pane) => pane.tab))];
  const idsOf = (pane) => ({ pane_id: pane.id, workspace_id: pane.tab.workspace.id });
  const statusOf = (pane) => (pane.status === 'idle' && !pane.seen ? 'done' : pane.status);
  const newPaneId = (workspace) => `${workspace.id}:p${numeral(++workspace.panesMade)}`;
  const newTab = (workspace, label?) => {
    const number = ++workspace.tabsMade;
    return { id: `${workspace.id}:t${numeral(number)}`, number, label: label ?? String(number), workspace };
  };

  const paneRecord = (pane) =>
    compact({
      ...idsOf(pane),
      terminal_id: pane.terminalId,
      tab_id: pane.tab.id,
      focused: pane === focused,
      agent_status: statusOf(pane),
      revision: pane.revision ?? 0,
      cwd: pane.cwd,
      // Any member of the group that is in another folder than the shell wins, an MCP server too.
      foreground_cwd: pane.foreground?.processes.find(({ cwd }) => cwd && cwd !== pane.cwd)?.cwd ?? pane.cwd,
      label: pane.label,
      agent: pane.agent,
      agent_session: pane.session && {
        source: `herdr:${pane.sessionAgent}`,
        agent: pane.sessionAgent,
        kind: pane.session.startsWith('/') ? 'path' : 'id',
        value: pane.session,
      },
      tokens: pane.tokens.read(),
    });

  const groupRecord = (members) => ({
    focused: members.includes(focused),
    pane_count: members.length,
    agent_status: statusOf(members[0]),
  });
  const panesOf = (tab) => panes.filter((pane) => pane.tab === tab);
  const tabRecord = (tab) => ({
    tab_id: tab.id,
    workspace_id: tab.workspace.id,
    number: tab.number,
    label: tab.label,
    ...groupRecord(panesOf(tab)),
  });

  function workspaceRecords() {
    return workspaces.flatMap(({ id, label, tokens }, at) => {
      const own = tabs().filter((tab) => tab.workspace.id === id);
      if (own.length === 0) return [];
      const record = { workspace_id: id, number: at + 1, label, tab_count: own.length, active_tab_id: own[0].id };
      return compact({ ...record, ...groupRecord(own.flatMap(panesOf)), tokens: tokens.read() });
    });
  }

  function layoutRecord(tab, area: object) {
    const members = panesOf(tab).map((pane) => ({ pane_id: pane.id, focused: pane === focused, rect: area }));
    return {
      workspace_id: tab.workspace.id,
      tab_id: tab.id,
      zoomed: panesOf(tab).some((pane) => pane.isZoomed),
      area,
      focused_pane_id: (members.find((member) => member.focused) ?? members[0]).pane_id,
      panes: members,
      splits: [],
    };
  }

  const session = {
    panes,
    workspaces,
    paneRecord,
    layoutRecord,
    focused: () => focused,

    /** A moved pane still answers to its old ids. */
    find(id: string) {
      const pane = panes.find((candidate) => candidate.id === id || candidate.oldIds.includes(id));
      insist(pane, 'pane_not_found', `pane ${id} not found`);
      return pane;
    },

    findWorkspace(id: string) {
      const workspace = workspaces.find((candidate) => candidate.id === id);
      insist(workspace, 'workspace_not_found', `workspace ${id} not found`);
      return workspace;
    },

    workspaceNamed(label: string) {
      if (!workspaces.some((workspace) => workspace.label === label)) {
        workspaces.push({
          id: `w${numeral(workspaces.length + 1)}`,
          label,
          panesMade: 0,
          tabsMade: 0,
          tokens: createTokens(now),
        });
      }
      return workspaces.find((workspace) => workspace.label === label);
    },

    add({ workspace, tabLabel, tab = newTab(workspace, tabLabel), ...fields }) {
      const identity = { id: newPaneId(tab.workspace), oldIds: [], terminalId: newTerminalId() };
      const pane = {
        ...identity,
        tab,
        status: 'unknown',
        seen: true,
        changeSeq: 0,
        tokens: createTokens(now),
        ...fields,
      };
      panes.push(pane);
      focused ??= pane;
      emit('pane.created', { pane: paneRecord(pane) });
      return pane;
    },

    /** `event` is `pane.closed`, `pane.exited` or `tab.closed`: Herdr emits only one of them. */
    remove(pane, event: string) {
      panes.splice(panes.indexOf(pane), 1);
      const hadFocus = focused === pane;
      if (hadFocus) focused = panes.includes(pane.openedFrom) ? pane.openedFrom : panes[0];
      emit(event, event === 'tab.closed' ? { tab_id: pane.tab.id, workspace_id: pane.tab.workspace.id } : idsOf(pane));
      if (hadFocus && focused) emit('pane.focused', idsOf(focused));
    },

    move(pane, workspace) {
      const previous = {
        previous_pane_id: pane.id,
        previous_workspace_id: pane.tab.workspace.id,
        previous_tab_id: pane.tab.id,
      };
      Object.assign(pane, { oldIds: [...pane.oldIds, pane.id], id: newPaneId(workspace), tab: newTab(workspace) });
      emit('pane.moved', { ...previous, pane: paneRecord(pane) });
    },

    focus(pane) {
      focused = pane;
      for (const neighbour of panesOf(pane.tab)) neighbour.seen = true;
      emit('workspace.focused', { workspace_id: pane.tab.workspace.id });
      emit('tab.focused', { tab_id: pane.tab.id, workspace_id: pane.tab.workspace.id });
      emit('pane.focused', idsOf(pane));
    },

    /** `done` cannot be set: it is idle, and not yet seen. An agent's first rest is never `done`, even after work. */
    setStatus(pane, status: 'idle' | 'working' | 'blocked' | 'unknown') {
      if (pane.status === status) return;
      const seen = status !== 'idle' || pane.status === 'unknown' || !pane.hasRested || pane.tab === focused.tab;
      Object.assign(pane, { status, seen, changeSeq: ++changes, hasRested: pane.hasRested || status === 'idle' });
      emit('pane.agent_status_changed', compact({ ...idsOf(pane), agent_status: statusOf(pane), agent: pane.agent }));
    },

    /** Tokens outlive the agent that they describe. Its session id does not, even if it was only suspended. */
    setAgent(pane, agent: string | undefined, status: 'idle' | 'unknown' = 'idle') {
      if (pane.agent === agent) return;
      const release = agent ? {} : { released: true, final_status: statusOf(pane) };
      emit('pane.agent_detected', { ...idsOf(pane), agent: agent ?? pane.agent, ...release });
      if (pane.agent === pane.sessionAgent) pane.session = undefined;
      Object.assign(pane, { agent, hasRested: false });
      session.setStatus(pane, agent ? status : 'unknown');
    },

    snapshot: (area: object) =>
      compact({
        workspaces: workspaceRecords(),
        tabs: tabs().map(tabRecord),
        panes: panes.map(paneRecord),
        layouts: tabs().map((tab) => layoutRecord(tab, area)),
        agents: panes
          .filter((pane) => pane.agent)
          .map((pane) =>
            compact({ ...paneRecord(pane), label: null, name: pane.agentName, state_change_seq: pane.changeSeq }),
          ),
        focused_workspace_id: focused?.tab.workspace.id,
        focused_tab_id: focused?.tab.id,
        focused_pane_id: focused?.id,
      }),
  };
  return session;
}
