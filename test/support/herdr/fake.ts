// A strict stand-in for one Herdr server, and the levers that a test or a benchmark pulls on it.
import { linkSync, renameSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { watcherSocket } from '#plugins/herdr/wake.ts';
import { shellQuote } from '#server/model/format.ts';
import { loadConfig } from './config.ts';
import type { Machine } from './machine.ts';
import { HOOKABLE, openRegistry } from './manifest.ts';
import { createMethods } from './methods.ts';
import { endProcess } from './processes.ts';
import { PROFILES } from './rules.ts';
import { createRunner } from './runner.ts';
import { createSocketServer } from './server.ts';
import { createSession, newTerminalId } from './session.ts';
import { drawRows } from './sidebar.ts';
import { pipes, tmux } from './terminals.ts';
import { createToasts } from './toasts.ts';

export interface ServerOptions {
  /** A named session, to have several servers on one machine. */
  session?: string;
  /** `tmux` gives each pane a real terminal. */
  terminal?: 'pipes' | 'tmux';
  /** More for the server's own environment. */
  env?: Record<string, string>;
}

export interface PaneOptions {
  workspace?: string;
  cwd?: string;
  label?: string;
  /** The pane whose tab it shares. */
  beside?: object;
  /** A program to run for real. Its agent is then found in the process table. */
  command?: string[];
  /** Or an agent that is only said to be there, with this foreground group, whose first process leads it. */
  agent?: string;
  processes?: { pid: number; name: string; argv?: string[]; cwd?: string }[];
  /** The session id that Herdr's own integration has reported. */
  session?: string;
}

const LIST_LINES = 17;

function fnv1a(path: string) {
  const step = (hash, byte) => ((hash ^ BigInt(byte)) * 1099511628211n) % 2n ** 64n;
  return Buffer.from(path).reduce(step, 14695981039346656037n).toString(16).padStart(16, '0');
}

export async function serveHerdr(machine: Machine, { session: name, terminal, env }: ServerOptions = {}) {
  const folder = name ? join(machine.configFolder, 'sessions', name) : machine.configFolder;
  const configFile = join(machine.configFolder, 'config.toml');
  const widths: { width: number; requests: number }[] = [];
  let dragged: number;
  let skew = 0;

  const herdr = {
    machine,
    configFile,
    profile: PROFILES[machine.version],
    socket: join(folder, 'herdr.sock'),
    serverEnv: { ...machine.env, ...env },
    config: loadConfig(configFile, machine.version).config,
    registry: openRegistry(machine.configFolder, machine.version),
    terminals: terminal === 'tmux' ? tmux(join(machine.home, `tmux-${name ?? 'default'}`)) : pipes(),
    /** Faults to inject, and behaviours that real releases may or may not have. */
    switches: {
      silent: false,
      delayMs: 0,
      splitReplies: false,
      hooks: true,
      acceptsResume: true,
      clientAttached: true,
      /** A menu or a dialog of Herdr's own is open. */
      menuOpen: false,
    },
    requests: [],
    logs: [],
    toasts: [],
    /** What real Herdr would let pass, but a sound plugin never does. */
    violations: [],
    view: undefined,
    /** It is no pane: it has no id, and no snapshot or event tells of it. */
    popup: undefined,
    violate: (text: string) => herdr.violations.push(text),
    now: () => Date.now() + skew,
    width: () => dragged ?? herdr.config.ui?.sidebar_width ?? 26,
    /** Those that the plugin may still believe in, as it has not measured since they changed. */
    recentWidths: () =>
      widths
        .filter(({ requests }) => herdr.requests.slice(requests).every(({ method }) => method !== 'pane.layout'))
        .map(({ width }) => width),
  };

  Object.assign(herdr, createToasts(herdr));
  const session = createSession((dotted, data) => {
    if (dotted === 'pane.agent_status_changed')
      herdr.announce(data.pane_id, data.agent_status, session.find(data.pane_id).tab === session.focused().tab);
    const type = dotted.replace('.', '_');
    const event = { event: type, data: { type, ...data } };
    server.broadcast(dotted, event);
    if (herdr.switches.hooks && HOOKABLE.includes(dotted)) runner.hook(dotted, event);
  }, herdr.now);
  const runner = createRunner(Object.assign(herdr, { session }));
  const methods = createMethods(Object.assign(herdr, { runner }));
  const server = createSocketServer(Object.assign(herdr, { methods }));
  await server.listen();
  const poller = setInterval(runner.poll, 300);

  const custom = (tokens) =>
    Object.fromEntries(Object.entries(tokens.read()).map(([token, value]) => [`$${token}`, value]));

  /** A list that overflows its half of the sidebar gives a cell to its scrollbar. */
  const listWidth = (lines: number) => herdr.width() - (lines > LIST_LINES ? 1 : 0);
  const isLoneUnnamed = (tab) =>
    tab.label === String(tab.number) &&
    session.panes.every((pane) => pane.tab === tab || pane.tab.workspace !== tab.workspace);

  /** Tokens and the view are lost, and each terminal gets a new id. */
  async function replaceServer(restore = async (_pane) => {}) {
    await server.close();
    await runner.closePopup();
    herdr.view = undefined;
    herdr.config = loadConfig(configFile, machine.version).config;
    for (const { tokens } of [...session.panes, ...session.workspaces]) tokens.clear();
    for (const pane of session.panes) pane.terminalId = newTerminalId();
    await Promise.all(session.panes.map(restore));
    await server.listen();
    await runner.startup();
  }

  async function resume(pane) {
    const hadTerminal = pane.terminal !== undefined;
    await runner.stop(pane);
    const bare = pane.session && [
      pane.sessionAgent,
      pane.sessionAgent === 'codex' ? 'resume' : '--resume',
      pane.session,
    ];
    const argv = pane.resumeArgv ?? bare;
    Object.assign(pane, { agent: undefined, status: 'unknown', foreground: undefined, entrypoint: undefined });
    if (!hadTerminal) return levers.setAgent(pane, { processes: [{ pid: 4_000_000, name: 'bash', argv: ['-bash'] }] });
    runner.start(pane, [herdr.serverEnv.SHELL, '-i']);
    if (argv) pane.terminal.type(`${shellQuote(...argv)}\n`);
  }

  const levers = {
    /** The environment of a program in one of its panes, less the pane's ids. */
    env: { ...herdr.serverEnv, HERDR_ENV: '1', HERDR_SOCKET_PATH: herdr.socket },
    subscribers: server.subscribers,
    awaitedPanes: server.awaitedPanes,
    loseEvents: server.loseEvents,
    startup: runner.startup,
    /** Like Herdr, runs nothing. */
    link: (root = process.cwd()) => herdr.registry.link(root),
    advanceClock: (ms: number) => (skew += ms),

    /** Runs an action as its key binding does, and gives its log entry once it has ended. */
    async invoke(action_id: string) {
      const { log } = methods['plugin.action.invoke'].handle(
        { plugin_id: 'herdlens', action_id },
        { source: 'keybinding' },
      );
      await runner.settled();
      return herdr.logs.find(({ log_id }) => log_id === log.log_id);
    },

    /** Opens a pane, by default in a tab of its own. The object stays the same through moves and restarts. */
    addPane({ workspace = 'main', cwd = machine.home, label, beside, command, ...agentOptions }: PaneOptions = {}) {
      const pane = session.add({ workspace: session.workspaceNamed(workspace), tab: beside?.tab, cwd, label });
      if (command) runner.start(pane, command);
      else if (agentOptions.agent) levers.setAgent(pane, agentOptions);
      return pane;
    },
    setAgent(pane, { agent, processes = [], session: id }: PaneOptions) {
      pane.foreground = { group: processes[0]?.pid, processes: processes.map((one) => ({ cwd: pane.cwd, ...one })) };
      if (id) Object.assign(pane, { session: id, sessionAgent: agent });
      session.setAgent(pane, agent);
    },
    setSession: (pane, id: string) => Object.assign(pane, { session: id, sessionAgent: pane.agent }),
    /** `isWeak` when the rule for `blocked` is one that matches mere words. */
    setStatus(pane, status, { isWeak = false } = {}) {
      pane.isWeak = isWeak;
      session.setStatus(pane, status);
    },
    /** For a pane that runs no program. As in Herdr, no event tells of it. */
    setScreen: (pane, screen: string) => Object.assign(pane, { screen }),
    focus: session.focus,
    movePane: (pane, workspace: string) => session.move(pane, session.workspaceNamed(workspace)),
    closePane(pane, event: 'pane.closed' | 'tab.closed' = 'pane.closed') {
      session.remove(pane, event);
      return runner.stop(pane);
    },
    /** The popup or the newest pane that runs this entry of the manifest. */
    pluginPane: (entrypoint: string) =>
      [...session.panes, herdr.popup].findLast((pane) => pane?.entrypoint === entrypoint),

    resize(width: number) {
      widths.push({ width: herdr.width(), requests: herdr.requests.length });
      dragged = width;
      const client = fnv1a(join(folder, 'herdr-client.sock'));
      if (herdr.profile.clientDraws)
        machine.write(
          join(machine.stateFolder, `client-shell/local-${client}.json`),
          JSON.stringify({ sidebar_width: width }),
        );
    },

    /** A pane's entry in the sidebar, by the config that the server holds. */
    sidebar(pane) {
      if (!pane.agent) return [];
      const { rows = [['state_icon', 'workspace', 'tab'], ['agent']], rows_by_agent } =
        herdr.config.ui?.sidebar?.agents ?? {};
      const builtIn = {
        state_icon: '●',
        workspace: pane.tab.workspace.label,
        tab: isLoneUnnamed(pane.tab) ? undefined : pane.tab.label,
        pane: pane.label,
        agent: pane.agentName ?? pane.agent,
      };
      const agents = session.panes.filter(({ agent }) => agent).length;
      const values = { ...builtIn, ...custom(pane.tokens) };
      return drawRows(rows_by_agent?.[pane.agent] ?? rows, values, listWidth(agents * rows.length));
    },
    workspaceSidebar(label: string) {
      const rows = herdr.config.ui?.sidebar?.spaces?.rows ?? [['state_icon', 'workspace']];
      return drawRows(
        rows,
        { state_icon: '●', workspace: label, ...custom(session.workspaceNamed(label).tokens) },
        listWidth(session.workspaces.length * rows.length),
      );
    },

    /** The process id of the watcher that this server's hooks started, if it is running. */
    watcher: () => text(connect(watcherSocket(herdr.socket))).then(Number, () => undefined),
    async endWatcher(signal: string) {
      const pid = await levers.watcher();
      if (pid) await endProcess(pid, signal);
    },

    handoff: () => replaceServer(),
    restart: () => replaceServer(resume),
    /** Stops answering, and leaves the socket's file behind. */
    async crash() {
      linkSync(herdr.socket, `${herdr.socket}.kept`);
      await server.close();
      renameSync(`${herdr.socket}.kept`, herdr.socket);
    },
    async stop() {
      clearInterval(poller);
      herdr.switches.hooks = false;
      await runner.settled();
      await levers.endWatcher('SIGTERM');
      await server.close();
      await Promise.all([...session.panes.map(runner.stop), runner.closePopup()]);
      herdr.terminals.close();
    },
  };
  return Object.assign(herdr, levers);
}

export type FakeHerdr = Awaited<ReturnType<typeof serveHerdr>>;
