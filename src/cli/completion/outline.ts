// The words and flags that a shell may offer for each command, read from the program itself.
import type { Command, Option } from 'commander';

export interface Word {
  word: string;
  description: string;
}

/** Values that only the store knows, which a script asks `herdlens complete` for. */
export const STORED_VALUES = ['runs', 'prompts', 'runs-and-prompts'] as const;

export type StoredValues = (typeof STORED_VALUES)[number];

export interface Flag {
  names: string[];
  description: string;
  /** Null for a switch. An empty list means any value, and the shell offers files. */
  values: string[] | null;
  stored?: StoredValues;
}

export interface CommandOutline {
  /** Such as `herdlens hub stop`. */
  name: string;
  words: Word[];
  flags: Flag[];
  stored?: StoredValues;
}

function storedOperands({ registeredArguments }: Command): StoredValues | undefined {
  const [first = '', second] = registeredArguments.map((argument) => argument.name());
  if (!['run', 'runs', 'fork'].includes(first)) return undefined;
  return second === 'prompt' ? 'runs-and-prompts' : 'runs';
}

function flagOf({ flags, short, long, description, required, argChoices = [] }: Option): Flag {
  return {
    names: [long, short].filter((flag) => flag !== undefined),
    description,
    values: required ? argChoices : null,
    stored: flags.endsWith('<run>') ? 'runs' : flags.endsWith('pN>') ? 'prompts' : undefined,
  };
}

export function outline(command: Command, name = command.name()): CommandOutline[] {
  const help = command.createHelp();
  const subcommands = help.visibleCommands(command);
  const choices = command.registeredArguments[0]?.argChoices ?? [];
  const words = [
    ...subcommands.map((subcommand) => ({
      word: subcommand.name(),
      description: help.subcommandDescription(subcommand),
    })),
    ...choices.map((word) => ({ word, description: '' })),
  ];
  return [
    { name, words, flags: help.visibleOptions(command).map(flagOf), stored: storedOperands(command) },
    ...subcommands.flatMap((subcommand) => outline(subcommand, `${name} ${subcommand.name()}`)),
  ];
}
