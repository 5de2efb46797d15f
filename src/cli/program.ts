import { isatty } from 'node:tty';
import { Command, CommanderError } from 'commander';
import { isLauncher } from '#server/agents/registry.ts';
import { version } from '#server/config/home.ts';
import { codeOf, HerdlensError, messageOf } from '#server/model/error.ts';
import { notice } from '#src/terminal/output.ts';
import { type CommandGroups, UNLISTED_COMMANDS } from './commands/registry.ts';
import { withCurrentName } from './old-names.ts';
import { overview } from './overview.ts';

const USAGE_EXIT_CODE = 2;

function addCommonFlags(command: Command): Command {
  command.exitOverride().showHelpAfterError('Add --help to see how it is used.');
  for (const subcommand of command.commands) addCommonFlags(subcommand);
  return (
    command
      .enablePositionalOptions()
      .option('--json', 'print the result as one JSON document')
      .option('-y, --yes', 'answer yes to any question')
      // As in `install --yes sidebar`.
      .hook('preSubcommand', (parent, subcommand) => {
        for (const name of ['json', 'yes']) if (parent.getOptionValue(name)) subcommand.setOptionValue(name, true);
      })
  );
}

/** A command that is not needed is only a name, which is enough to suggest it for a mistyped one. */
export async function buildProgram(
  groups: CommandGroups,
  isNeeded: (name: string) => boolean = () => true,
): Promise<Command> {
  const program = new Command('herdlens')
    .version(version(), undefined, 'print the version')
    .helpOption(undefined, 'show help')
    .helpCommand('help [command]', "show a command's options, with examples")
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .showHelpAfterError('`herdlens help --all` lists the commands.')
    .enablePositionalOptions()
    .exitOverride();
  for (const [heading, table] of [...Object.entries(groups), ['', UNLISTED_COMMANDS] as const]) {
    for (const [name, load] of Object.entries(table)) {
      const command = isNeeded(name) ? (await load()).command : new Command(name);
      // A launcher has no flags of ours.
      if (!isLauncher(name)) addCommonFlags(command);
      program.addCommand(command.helpGroup(`${heading}:`), { hidden: table === UNLISTED_COMMANDS });
    }
  }
  return program;
}

async function showHelp(groups: CommandGroups, words: string[]): Promise<void> {
  if (words.includes('--all')) return (await buildProgram(groups)).outputHelp();
  const path = withCurrentName(words).filter((word) => !word.startsWith('-'));
  if (path.length === 0 || path[0] === 'help') return void process.stdout.write(overview());
  const program = await buildProgram(groups, (name) => name === path[0]);
  // Commander refuses an unknown name, and suggests a known one. With --help it would list the commands instead.
  const isKnown = program.commands.some((command) => command.name() === path[0]);
  await program.parseAsync(isKnown ? [...path, '--help'] : path, { from: 'user' });
}

async function dispatch(groups: CommandGroups, args: string[]): Promise<void> {
  const [first = 'help', ...rest] = args;
  if (['help', '--help', '-h'].includes(first)) return showHelp(groups, rest);
  // Completions describe every command.
  const program = await buildProgram(groups, (name) => name === first || first === 'completion');
  await program.parseAsync(args, { from: 'user' });
}

/** Failures that can come from anywhere: at any write, or wherever the working folder is first asked for. */
function explained(error: unknown): unknown {
  if (['ENOSPC', 'EDQUOT', 'EROFS'].includes(codeOf(error) ?? '')) {
    const remedy =
      'Make room, as with `herdlens gc --older-than 30d`, or set HERDLENS_HOME to a folder that can be written.';
    return new HerdlensError('disk-full', `The disk is full or read-only (${messageOf(error)}). ${remedy}`);
  }
  if ((error as NodeJS.ErrnoException | undefined)?.syscall !== 'uv_cwd') return error;
  const cause = codeOf(error) === 'ENOENT' ? 'has been removed' : `cannot be read (${codeOf(error)})`;
  return new HerdlensError('no-such-folder', `The folder that you are in ${cause}. Change to another, and try again.`);
}

/** The command runs to its end all the same, so that an agent or a write to the store is not cut off. */
function reportLostOutput(): void {
  process.stderr.on('error', () => {});
  process.stdout.on('error', () => {
    // A screen has no end of its own.
    if (process.stdout.isTTY) process.exit();
  });
  process.stdout.once('error', (error) => {
    // As in `herdlens list | head -1`, where the reader has all that it wants.
    if (codeOf(error) === 'EPIPE') return;
    notice(`herdlens: The output could not be written (${error.message}). Send it somewhere else.`);
    process.once('exit', () => {
      process.exitCode ||= 1;
    });
  });
}

function printFailure(error: unknown, asJson: boolean): void {
  const isUsage = error instanceof CommanderError;
  const code = error instanceof HerdlensError ? error.code : isUsage ? 'usage' : 'internal';
  const message = messageOf(error).replace(/^error: /, '');
  if (asJson) process.stdout.write(`${JSON.stringify({ error: { code, message } })}\n`);
  // Commander has printed its own.
  if (!isUsage) notice(`herdlens: ${code === 'internal' && error instanceof Error ? error.stack : message}`);
  process.exitCode = isUsage ? USAGE_EXIT_CODE : 1;
}

/** `bareCommand` names the command to run for a user who has typed none. A script gets the help instead. */
export async function runProgram(
  groups: CommandGroups,
  args: string[],
  bareCommand: () => Promise<string>,
): Promise<void> {
  reportLostOutput();
  try {
    const isBare = args.length === 0 && isatty(0) && isatty(1);
    await dispatch(groups, isBare ? [await bareCommand()] : withCurrentName(args));
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return;
    const ours = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
    printFailure(explained(error), ours.includes('--json'));
  }
}
