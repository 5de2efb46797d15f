import type { Command } from 'commander';

/** Commands by name. Each is loaded only when it is run or listed, which keeps start-up short. */
export type CommandTable = Record<string, () => Promise<{ command: Command }>>;

/** Tables by their heading in `--help`. */
export type CommandGroups = Record<string, CommandTable>;
