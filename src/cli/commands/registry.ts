import { Command } from 'commander';
import { LAUNCHERS } from '#server/agents/registry.ts';

/** Commands by name. Each is loaded only when it is run or listed, which keeps start-up short. */
export type CommandTable = Record<string, () => Promise<{ command: Command }>>;

/** Tables by their heading in `--help`. */
export type CommandGroups = Record<string, CommandTable>;

/** For a file that holds several commands. */
export function commandsIn<Name extends string>(
  load: () => Promise<{ COMMANDS: Record<NoInfer<Name>, Command> }>,
  ...names: Name[]
): CommandTable {
  return Object.fromEntries(names.map((name) => [name, async () => ({ command: (await load()).COMMANDS[name] })]));
}

/** Only for help, completions and suggestions: a launcher is dispatched before any argument is parsed. */
const LAUNCHER_COMMANDS: CommandTable = Object.fromEntries(
  LAUNCHERS.map(({ id, title }) => {
    const command = new Command(id)
      .description(`start ${title}, recorded`)
      .argument('[args...]', `passed to ${title}, every one`);
    return [id, async () => ({ command })];
  }),
);

export const COMMAND_GROUPS: CommandGroups = {
  Record: {
    ...LAUNCHER_COMMANDS,
    record: () => import('./record/record.ts'),
    handoff: () => import('./record/handoff.ts'),
    attach: () => import('./record/attach.ts'),
    'system-prompt': () => import('./record/system-prompt.ts'),
  },
  Watch: {
    top: () => import('./watch/top.ts'),
    status: () => import('./watch/status.ts'),
    ...commandsIn(() => import('./watch/insights.ts'), 'context', 'cache'),
    footprint: () => import('./watch/footprint.ts'),
    ...commandsIn(() => import('./watch/dashboard.ts'), 'open', 'hub'),
  },
  'Look back': {
    recap: () => import('./review/recap.ts'),
    list: () => import('./review/list.ts'),
    show: () => import('./review/show.ts'),
    events: () => import('./review/events.ts'),
    checkpoints: () => import('./review/checkpoints.ts'),
    diff: () => import('./review/diff.ts'),
    blame: () => import('./review/blame.ts'),
    ...commandsIn(() => import('./review/undo.ts'), 'undo', 'take'),
  },
  Ledger: {
    import: () => import('./ledger/import.ts'),
    usage: () => import('./ledger/usage.ts'),
    waste: () => import('./ledger/waste.ts'),
    prices: () => import('./ledger/prices.ts'),
    quota: () => import('./ledger/quota.ts'),
    search: () => import('./ledger/search.ts'),
  },
  Replay: {
    ...commandsIn(() => import('./replay/replay.ts'), 'replay', 'fork'),
    compare: () => import('./replay/compare.ts'),
    check: () => import('./replay/check.ts'),
    gateway: () => import('./replay/gateway.ts'),
  },
  Share: {
    graph: () => import('./share/graph.ts'),
    export: () => import('./share/export.ts'),
    mcp: () => import('./share/mcp.ts'),
    ...commandsIn(() => import('./share/remote.ts'), 'push', 'pull'),
    otlp: () => import('./share/otlp.ts'),
  },
  Store: {
    ...commandsIn(() => import('./store/remove.ts'), 'gc', 'rm', 'scrub'),
  },
  'Set up': {
    launch: () => import('./setup/launch.ts'),
    'shell-init': () => import('./setup/shell-init.ts'),
    completion: () => import('./setup/completion.ts'),
  },
};

/** These are run by an agent or a shell, so no help lists them. */
export const UNLISTED_COMMANDS: CommandTable = {
  complete: () => import('./setup/complete.ts'),
  statusline: () => import('./setup/statusline.ts'),
};
