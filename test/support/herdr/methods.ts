// The methods that herdlens may call, each with its parameters. Any other method or parameter is a violation.
import { execFileSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as z from 'zod';
import { AGENT_STATES, isAtLeast } from '#plugins/herdr/protocol.ts';
import { loadConfig } from './config.ts';
import { compact, insist } from './rules.ts';

const text = z.string();
const env = z.record(text, text).optional();
const flag = z.boolean().optional();
const report = { source: text, tokens: z.record(text, text.nullable()), ttl_ms: z.int().optional() };
const sortField = z.union([
  z.enum(['workspace_order', 'tab_order', 'pane_order', 'attention', 'status', 'agent', 'seen', 'state_change_seq']),
  z.strictObject({ token: text }),
]);
const KEYS = {
  ...{ enter: '\r', esc: '\x1b', tab: '\t', 'shift+tab': '\x1b[Z', space: ' ', plus: '+', backspace: '\x7f' },
  ...{ up: '\x1b[A', down: '\x1b[B', right: '\x1b[C', left: '\x1b[D' },
};
const OK = { type: 'ok' };

function bytesOf(key: string) {
  const bytes = KEYS[key] ?? (/^ctrl\+[a-z]$/.test(key) ? String.fromCharCode(key.charCodeAt(5) - 96) : key);
  insist(key in KEYS || /^\S$/u.test(bytes), 'invalid_key');
  return bytes;
}

function canRun(program: string, { PATH }) {
  return (program.includes('/') ? [program] : PATH.split(':').map((folder) => join(folder, program))).some(existsSync);
}

export function createMethods(herdr) {
  const { session, runner, profile, violate } = herdr;
  const method = (shape, handle) => ({ params: z.strictObject(shape), handle });
  const server = { version: herdr.machine.version, protocol: profile.protocol };
  const paneInfo = (pane) => ({ type: 'pane_info', pane: session.paneRecord(pane) });

  /** With no client attached, Herdr draws a screen of 120 by 40 cells, or of 80 by 24 before 0.8.2. */
  function paneArea() {
    const detached = isAtLeast(server.version, '0.8.2') ? [120, 40] : [80, 24];
    const [columns, rows] = herdr.switches.clientAttached ? [160, 45] : detached;
    const x = profile.clientDraws ? 0 : herdr.width();
    return { x, y: 1, width: columns - x, height: rows - 1 };
  }

  function pluginNamed(id: string) {
    const plugin = herdr.registry.list().find(({ plugin_id }) => plugin_id === id);
    insist(plugin, 'plugin_not_found');
    insist(plugin.enabled, 'plugin_disabled');
    return plugin;
  }

  function agentIn(target: string) {
    const pane = session.panes.find(({ id, agent }) => id === target && agent);
    insist(pane, 'agent_not_found');
    return pane;
  }

  const agentRecord = (pane) =>
    compact({ ...session.paneRecord(pane), label: null, name: pane.agentName, state_change_seq: pane.changeSeq });

  function reportTokens(owner, params) {
    // A report that was on its way during a resize was made for the width before it.
    const cells = Math.max(herdr.width(), ...herdr.recentWidths()) - 5;
    if (owner.tokens.report(params, cells, violate)) owner.revision = (owner.revision ?? 0) + 1;
    return OK;
  }

  return {
    ping: method({}, () => ({
      type: 'pong',
      ...server,
      capabilities: { live_handoff: true, detached_server_daemon: true },
    })),
    'session.snapshot': method({}, () => ({
      type: 'session_snapshot',
      snapshot: { ...server, ...session.snapshot(paneArea()) },
    })),
    'pane.get': method({ pane_id: text }, ({ pane_id }) => paneInfo(session.find(pane_id))),
    'pane.layout': method({}, () => {
      insist(session.focused(), 'pane_layout_unavailable');
      return { type: 'pane_layout', layout: session.layoutRecord(session.focused().tab, paneArea()) };
    }),
    'pane.focus': method({ pane_id: text }, ({ pane_id }) => {
      session.focus(session.find(pane_id));
      return paneInfo(session.find(pane_id));
    }),
    'pane.rename': method({ pane_id: text, label: text.optional() }, ({ pane_id, label }) =>
      paneInfo(Object.assign(session.find(pane_id), { label })),
    ),
    'pane.process_info': method({ pane_id: text }, async ({ pane_id }) => {
      if (session.find(pane_id).terminal) await runner.poll();
      const { id, terminal, foreground } = session.find(pane_id);
      const info = {
        pane_id: id,
        shell_pid: terminal?.pid,
        foreground_process_group_id: foreground?.group,
        foreground_processes: foreground?.processes,
      };
      return { type: 'pane_process_info', process_info: compact(info) };
    }),
    'pane.read': method(
      { pane_id: text, source: z.enum(['visible', 'detection', 'recent']), format: z.literal('ansi').optional() },
      ({ pane_id, source, format = 'text' }) => {
        const pane = session.find(pane_id);
        const { workspace_id, tab_id, revision } = session.paneRecord(pane);
        const text = pane.screen ?? pane.terminal?.screen() ?? '';
        const read = { pane_id: pane.id, workspace_id, tab_id, source, format, text, revision, truncated: false };
        return { type: 'pane_read', read };
      },
    ),
    'agent.get': method({ target: text }, ({ target }) => ({
      type: 'agent_info',
      agent: agentRecord(agentIn(target)),
    })),
    'agent.wait': method(
      { target: text, until: z.array(z.enum(AGENT_STATES)).min(1) },
      async ({ target, until }, connection) => {
        const { agent } = agentIn(target);
        const current = () => session.panes.find((pane) => pane.id === target && pane.agent === agent);
        // Herdr looks again only at an event of that pane, so it misses `done` becoming `idle`.
        while (!until.includes(agentRecord(current()).agent_status)) {
          await connection.eventOf(target);
          insist(current(), 'agent_not_running');
        }
        return { type: 'agent_info', agent: agentRecord(current()) };
      },
    ),
    'agent.send_keys': method({ target: text, keys: z.array(text) }, ({ target, keys }) => {
      const [pane, bytes] = [agentIn(target), keys.map(bytesOf).join('')];
      pane.terminal?.type(bytes);
      return OK;
    }),
    'agent.prompt': method({ target: text, text }, ({ target, text }) => {
      insist(text, 'empty_agent_prompt');
      const pane = agentIn(target);
      // Herdr 0.8.0 would type it into the dialog.
      insist(pane.status !== 'blocked' || server.version === '0.8.0', 'agent_blocked');
      pane.terminal?.type(`${text}\r`);
      return { type: 'agent_prompted', agent: agentRecord(pane) };
    }),
    'popup.close': method({}, () => {
      insist(herdr.popup, 'popup_not_open');
      void runner.closePopup();
      return OK;
    }),
    'agent.explain': method({ target: text }, ({ target }) => {
      const pane = agentIn(target);
      const matched_rule = { id: pane.isWeak ? 'weak_blocker' : pane.status, state: pane.status };
      const visible_blocker = pane.status === 'blocked' && !pane.isWeak;
      return {
        type: 'agent_explain',
        explain: { agent: pane.agent, state: pane.status, matched_rule, visible_blocker },
      };
    }),
    'pane.send_input': method(
      { pane_id: text, text: text.optional(), keys: z.array(text).optional() },
      ({ pane_id, text = '', keys = [] }) => {
        session.find(pane_id).terminal?.type(text + keys.map(bytesOf).join(''));
        return OK;
      },
    ),
    'pane.report_metadata': method({ pane_id: text, ...report }, (params) =>
      reportTokens(session.find(params.pane_id), params),
    ),
    'tab.rename': method({ tab_id: text, label: text }, ({ tab_id, label }) => {
      const tab = session.panes.find((pane) => pane.tab.id === tab_id)?.tab;
      insist(tab, 'tab_not_found');
      tab.label = label;
      return { type: 'tab_info', tab: session.snapshot({}).tabs.find((each) => each.tab_id === tab_id) };
    }),
    'workspace.report_metadata': method({ workspace_id: text, ...report }, (params) =>
      reportTokens(session.findWorkspace(params.workspace_id), params),
    ),

    // Herdr keeps a session id only from its own integrations, so ours is dropped.
    'pane.report_agent_session': method(
      {
        pane_id: text,
        source: text,
        agent: text,
        agent_session_id: text.min(1).max(512),
        resume_argv: z.array(text).optional(),
      },
      ({ pane_id, agent, resume_argv: argv }) => {
        const pane = session.find(pane_id);
        if (!argv || !profile.resumeArgv) return OK;
        const words = argv.join(' ');
        insist(
          /^[^/]+$/.test(argv[0] ?? '') && argv.length <= 64 && words.length <= 8192 && !/['\p{Cc}]/u.test(words),
          'invalid_resume_argv',
        );
        insist(herdr.switches.acceptsResume && pane.agent === agent, 'resume_not_accepted');
        pane.resumeArgv = argv;
        return OK;
      },
    ),

    'layout.apply': method(
      {
        workspace_id: text.optional(),
        tab_id: text.optional(),
        tab_label: text.optional(),
        focus: flag,
        root: z.strictObject({ type: z.literal('pane'), command: z.array(text).min(1), cwd: text, env }),
      },
      ({ workspace_id, tab_id, tab_label, focus, root }) => {
        const replaced = session.panes.filter(({ tab }) => tab.id === tab_id);
        insist(!(tab_id && workspace_id), 'invalid_target');
        insist(!tab_id || replaced.length > 0, 'tab_not_found');
        const workspace = workspace_id
          ? session.findWorkspace(workspace_id)
          : (replaced[0] ?? session.focused()).tab.workspace;
        insist(canRun(root.command[0], { ...herdr.serverEnv, ...root.env }), 'layout_apply_failed');
        const pane = session.add({ workspace, tabLabel: tab_label, cwd: root.cwd });
        runner.start(pane, root.command, root.env);
        if (focus) session.focus(pane);
        for (const old of replaced) session.remove(old, 'tab.closed');
        const node = { type: 'pane', pane_id: pane.id, cwd: pane.cwd, command: root.command };
        return {
          type: 'layout_apply',
          layout: {
            workspace_id: workspace.id,
            tab_id: pane.tab.id,
            zoomed: false,
            focused_pane_id: pane.id,
            root: node,
          },
        };
      },
    ),

    'worktree.create': method(
      { cwd: text, branch: text, base: text, label: text, focus: z.literal(false) },
      ({ cwd, branch, base, label }) => {
        insist(statSync(join(cwd, '.git')).isDirectory(), 'linked_worktree_source');
        const path = join(herdr.machine.home, '.herdr/worktrees', basename(cwd), branch.replaceAll('/', '-'));
        execFileSync('git', ['worktree', 'add', '--quiet', '-b', branch, path, base], { cwd });
        const pane = session.add({ workspace: session.workspaceNamed(label), cwd: path });
        const { workspaces, tabs } = session.snapshot(paneArea());
        const flags = { is_bare: false, is_detached: false, is_prunable: false, is_linked_worktree: true };
        return {
          type: 'worktree_created',
          workspace: workspaces.at(-1),
          tab: tabs.at(-1),
          root_pane: session.paneRecord(pane),
          worktree: { path, branch, label: basename(cwd), ...flags },
        };
      },
    ),

    'notification.show': method(
      { title: text, body: text.optional(), sound: z.enum(['none', 'done', 'request']).optional() },
      (toast) => {
        insist(toast.title.trim(), 'invalid_params');
        if ([...toast.title].length > 80 || [...(toast.body ?? '')].length > 240)
          violate(`toast was cut: ${toast.title}`);
        const reason = herdr.toastOutcome();
        if (reason === 'shown') herdr.toasts.push({ ...toast, at: herdr.now() });
        return { type: 'notification_show', shown: reason === 'shown', reason };
      },
    ),

    'server.reload_config': method({}, () => {
      const { config, ...outcome } = loadConfig(herdr.configFile, server.version, herdr.config);
      herdr.config = config;
      return { type: 'config_reload', ...outcome };
    }),

    'plugin.list': method({ plugin_id: text.optional() }, ({ plugin_id }) => ({
      type: 'plugin_list',
      plugins: herdr.registry.list().filter((plugin) => plugin_id === undefined || plugin.plugin_id === plugin_id),
    })),

    'plugin.action.invoke': method(
      { plugin_id: text, action_id: text },
      ({ plugin_id, action_id }, { source = 'api' }) => {
        const plugin = pluginNamed(plugin_id);
        const action = plugin.actions.find(({ id }) => id === action_id);
        insist(action, 'plugin_action_not_found');
        const context = runner.contextOf(session.focused(), source, source);
        const { log } = runner.runCommand(plugin, action.command, session.focused(), context, {
          HERDR_PLUGIN_ACTION_ID: action_id,
        });
        return {
          type: 'plugin_action_invoked',
          action: { plugin_id, action_id, title: action.title, command: action.command },
          context,
          log,
        };
      },
    ),

    'plugin.pane.open': method(
      {
        plugin_id: text,
        entrypoint: text,
        placement: z.literal('overlay').optional(),
        focus: flag,
        target_pane_id: text.optional(),
        cwd: text.optional(),
        env,
      },
      (params) => {
        const { plugin_id, entrypoint, target_pane_id } = params;
        const plugin = pluginNamed(plugin_id);
        const entry = plugin.panes.find(({ id }) => id === entrypoint);
        insist(entry, 'plugin_pane_not_found');
        const { placement = entry.placement } = params;
        insist(target_pane_id === undefined || ['split', 'zoomed'].includes(placement), 'invalid_params');
        const from = target_pane_id ? session.find(target_pane_id) : session.focused();
        const own = runner.pluginEnv(plugin, runner.contextOf(from, 'api', 'plugin-pane'));
        const start = (pane) =>
          runner.start(pane, entry.command, { ...params.env, ...own, HERDR_PLUGIN_ENTRYPOINT_ID: entrypoint });
        if (placement === 'popup') {
          insist(!herdr.switches.menuOpen, 'ui_busy');
          insist(!herdr.popup, 'plugin_pane_open_failed', 'popup already open');
          herdr.popup = { entrypoint, cwd: params.cwd ?? plugin.plugin_root };
          start(herdr.popup);
          return OK;
        }
        const place = placement === 'tab' ? { workspace: from.tab.workspace } : { tab: from.tab };
        const pane = session.add({
          ...place,
          label: entry.title,
          cwd: params.cwd ?? plugin.plugin_root,
          openedFrom: from,
          entrypoint,
          isZoomed: ['overlay', 'zoomed'].includes(placement),
        });
        start(pane);
        if (params.focus || pane.isZoomed) session.focus(pane);
        return { type: 'plugin_pane_opened', plugin_pane: { plugin_id, entrypoint, pane: session.paneRecord(pane) } };
      },
    ),

    'agent.view.set': method(
      {
        source: text,
        label: text.min(1).max(32).optional(),
        sort: z.array(z.strictObject({ field: sortField, order: z.enum(['asc', 'desc']) })).max(8),
      },
      (view) => {
        if (view.source.startsWith('plugin:')) pluginNamed(view.source.slice('plugin:'.length));
        herdr.view = view;
        return compact({ type: 'agent_view', active: true, source: view.source, label: view.label });
      },
    ),
    'agent.view.clear': method({ source: text }, ({ source }) => {
      if (herdr.view?.source === source) herdr.view = undefined;
      return compact({ type: 'agent_view', active: herdr.view !== undefined, source: herdr.view?.source });
    }),

    'events.subscribe': method(
      { subscriptions: z.array(z.strictObject({ type: text, pane_id: text.optional() })) },
      ({ subscriptions }) => {
        for (const { type, pane_id } of subscriptions) if (type === 'pane.agent_status_changed') session.find(pane_id);
        return { type: 'subscription_started' };
      },
    ),
  };
}
