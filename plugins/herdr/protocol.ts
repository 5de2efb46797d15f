import * as z from 'zod';

export const PLUGIN_ID = 'herdlens';

/** The name under which Herdr files what we report. */
export const SOURCE = `plugin:${PLUGIN_ID}`;

/** A null deletes the token. */
export type Tokens = Record<string, string | null>;

const tokens = z.record(z.string(), z.string()).default({});

export const AGENT_STATES = ['idle', 'working', 'blocked', 'done', 'unknown'] as const;

const pane = z.object({
  pane_id: z.string(),
  terminal_id: z.string(),
  workspace_id: z.string(),
  tab_id: z.string(),
  focused: z.boolean(),
  agent_status: z.enum(AGENT_STATES).catch('unknown'),
  cwd: z.string().optional(),
  label: z.string().optional(),
  agent: z.string().optional(),
  agent_session: z.object({ agent: z.string(), kind: z.string(), value: z.string() }).optional(),
  tokens,
});

const agent = pane
  .pick({ pane_id: true, terminal_id: true, agent: true, agent_status: true, agent_session: true })
  .extend({ state_change_seq: z.number().optional() });

const layout = z.object({
  tab_id: z.string(),
  zoomed: z.boolean(),
  focused_pane_id: z.string(),
  area: z.object({ x: z.number(), y: z.number(), width: z.number(), height: z.number() }),
});

const snapshot = z.object({
  version: z.string(),
  workspaces: z.array(z.object({ workspace_id: z.string(), label: z.string(), tokens })),
  tabs: z.array(z.object({ tab_id: z.string(), label: z.string() })),
  panes: z.array(pane),
  layouts: z.array(layout).default([]),
  focused_tab_id: z.string().optional(),
  agents: z
    .array(z.object({ pane_id: z.string(), name: z.string().optional(), state_change_seq: z.number().optional() }))
    .default([]),
});

const processInfo = z.object({
  shell_pid: z.number().optional(),
  foreground_process_group_id: z.number().optional(),
  foreground_processes: z
    .array(
      z.object({
        pid: z.number(),
        name: z.string(),
        argv: z.array(z.string()).default([]),
        cwd: z.string().optional(),
      }),
    )
    .default([]),
});

const plugin = z.object({
  plugin_id: z.string(),
  version: z.string(),
  plugin_root: z.string(),
  enabled: z.boolean(),
  warnings: z.array(z.string()).default([]),
});

const ok = z.object({});

/** The part of each reply that we read. Herdr adds fields between releases, and those are ignored. */
export const RESULTS = {
  ping: z.object({ version: z.string(), protocol: z.number() }),
  'session.snapshot': z.object({ snapshot }),
  'pane.get': z.object({ pane }),
  'pane.layout': z.object({ layout }),
  'pane.read': z.object({ read: z.object({ text: z.string() }) }),
  'pane.focus': ok,
  'pane.rename': ok,
  'pane.process_info': z.object({ process_info: processInfo }),
  'pane.send_input': ok,
  'pane.report_metadata': ok,
  'pane.report_agent_session': ok,
  'tab.rename': ok,
  'workspace.report_metadata': ok,
  'layout.apply': z.object({ layout: z.object({ focused_pane_id: z.string() }) }),
  'worktree.create': z.object({ tab: z.object({ tab_id: z.string() }), worktree: z.object({ path: z.string() }) }),
  'notification.show': z.object({ shown: z.boolean(), reason: z.string() }),
  'server.reload_config': z.object({ status: z.string(), diagnostics: z.array(z.string()).default([]) }),
  'plugin.list': z.object({ plugins: z.array(plugin) }),
  // A popup is no pane.
  'plugin.pane.open': z.object({ plugin_pane: z.object({ pane }).optional() }),
  'plugin.action.invoke': ok,
  'popup.close': ok,
  'agent.get': z.object({ agent }),
  'agent.wait': z.object({ agent }),
  'agent.prompt': ok,
  'agent.send_keys': ok,
  'agent.explain': z.object({
    explain: z.object({
      matched_rule: z.object({}).nullable().default(null),
      visible_blocker: z.boolean().default(true),
    }),
  }),
  'agent.view.set': ok,
  'agent.view.clear': ok,
};

type NoParams = Record<string, never>;

/** Herdr ignores a misspelt field and answers `ok`, so these types are the only check. */
export interface Params {
  ping: NoParams;
  'session.snapshot': NoParams;
  'pane.get': { pane_id: string };
  /** Of the focused pane. */
  'pane.layout': NoParams;
  'pane.read': { pane_id: string; source: 'detection' | 'recent'; format?: 'ansi' };
  'pane.focus': { pane_id: string };
  /** No label takes the old one off. */
  'pane.rename': { pane_id: string; label?: string };
  'pane.process_info': { pane_id: string };
  'pane.send_input': { pane_id: string; text?: string; keys?: string[] };
  'pane.report_metadata': { pane_id: string; source: string; tokens: Tokens; ttl_ms?: number };
  'pane.report_agent_session': {
    pane_id: string;
    source: string;
    agent: string;
    agent_session_id: string;
    resume_argv?: string[];
  };
  'tab.rename': { tab_id: string; label: string };
  'workspace.report_metadata': { workspace_id: string; source: string; tokens: Tokens; ttl_ms?: number };
  'layout.apply': {
    workspace_id?: string;
    /** Closes that tab, and takes its place. */
    tab_id?: string;
    tab_label: string;
    focus: boolean;
    root: { type: 'pane'; cwd: string; command: string[]; env: Record<string, string> };
  };
  'worktree.create': { cwd: string; branch: string; base: string; label: string; focus: boolean };
  'notification.show': { title: string; body?: string; sound?: 'none' | 'done' | 'request' };
  'server.reload_config': NoParams;
  'plugin.list': { plugin_id: string };
  'plugin.pane.open': {
    plugin_id: string;
    entrypoint: string;
    placement?: 'overlay';
    focus: boolean;
    target_pane_id?: string;
    cwd?: string;
    env?: Record<string, string>;
  };
  'plugin.action.invoke': { plugin_id: string; action_id: string };
  'popup.close': NoParams;
  'agent.get': { target: string };
  'agent.wait': { target: string; until: HerdrPane['agent_status'][] };
  'agent.prompt': { target: string; text: string };
  'agent.send_keys': { target: string; keys: string[] };
  'agent.explain': { target: string };
  'agent.view.set': {
    source: string;
    label: string;
    sort: { field: string | { token: string }; order: 'asc' | 'desc' }[];
  };
  'agent.view.clear': { source: string };
}

export type Method = keyof Params;
export type Result<M extends Method> = z.output<(typeof RESULTS)[M]>;
export type HerdrPane = z.output<typeof pane>;
export type HerdrAgent = z.output<typeof agent>;
export type Layout = z.output<typeof layout>;
export type Snapshot = z.output<typeof snapshot>;
export type ProcessInfo = z.output<typeof processInfo>;

/** Whether a version such as `0.9.2-preview.7` is `oldest` or later. */
export function isAtLeast(version: string, oldest: string): boolean {
  return version.localeCompare(oldest, 'en', { numeric: true }) >= 0;
}
