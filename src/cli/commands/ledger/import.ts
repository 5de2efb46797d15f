import { realpathSync } from 'node:fs';
import { Command, Option } from 'commander';
import { agentsWith, FOLDER_VARIABLES } from '#server/agents/registry.ts';
import { findHome } from '#server/config/home.ts';
import { HerdlensError } from '#server/model/error.ts';
import { joinWords, oneLine, plural } from '#server/model/format.ts';
import { type SkippedLine, skippedLines } from '#server/store/transcripts/cursors.ts';
import { withStore } from '#server/store/with-store.ts';
import { agentFolders } from '#server/transcripts/files.ts';
import { type ImportResult, importTranscripts } from '#server/transcripts/import.ts';
import { type CommonFlags, notice, report } from '#src/terminal/output.ts';
import { progressBar } from '#src/terminal/progress.ts';
import { examples } from '../../arguments.ts';

const TITLES = agentsWith('transcripts').map(({ title }) => title);
interface Flags extends CommonFlags {
  skipped?: boolean;
  trace?: string;
  force?: boolean;
}

const PATH_CHARACTERS = 1000;
const NO_FOLDER = `No folder of ${joinWords(TITLES, 'or')} was found. If yours is not in its usual place, set ${joinWords(FOLDER_VARIABLES, 'or')} to it.`;

function renderImport({ runs, turns, skipped }: ImportResult): string[] {
  return [
    turns + runs === 0 ? 'Nothing new.' : `Imported ${plural(turns, 'turn')} and ${plural(runs, 'new run')}.`,
    ...(skipped > 0 ? [`Skipped ${plural(skipped, 'line')}: \`herdlens import --skipped\` says which and why.`] : []),
  ];
}

function renderSkipped({ lines }: { lines: SkippedLine[] }): string[] {
  if (lines.length === 0) return ['No line has been skipped.'];
  return lines.map(({ path, line, reason }) => `${oneLine(path, PATH_CHARACTERS)}:${line}: ${reason}`);
}

async function importAll(flags: Flags): Promise<void> {
  const bar = progressBar('Reading transcripts');
  const result = await withStore(findHome(), (store) => importTranscripts(store, { onProgress: bar.update })).finally(
    bar.clear,
  );
  for (const { path, reason } of result.unreadable)
    notice(oneLine(`Could not read ${path} (${reason}).`, PATH_CHARACTERS));
  if (!flags.json && agentFolders(findHome(), process.env).length === 0) notice(NO_FOLDER);
  report(flags, result, renderImport);
}

function isInAgentFolder(path: string): boolean {
  const real = `${realpathSync(path)}/`;
  return agentFolders(findHome(), process.env).some(({ dir }) => real.startsWith(`${realpathSync(dir)}/`));
}

async function importPath(path: string, flags: Flags): Promise<void> {
  const { importSharedRun } = await import('../share/import-run.ts');
  if (await importSharedRun(path, flags)) return;
  // A session's forks and subagents are files of their own, so one transcript is read along with the rest.
  if (flags.trace === undefined && isInAgentFolder(path)) return importAll(flags);
  throw new HerdlensError(
    'no-trace',
    `${path} is not a .herdlens file, an orca trace or its ZIP, nor is it in an agent's folder. ` +
      "To read an agent's history from another place, add that config folder under [transcripts] in config.toml.",
  );
}

export const command = new Command('import')
  .description(`read in the history that ${joinWords(TITLES, 'and')} have kept, or a run that somebody sent`)
  .argument(
    '[path]',
    "a .herdlens file, an orca trace or its ZIP, or a transcript in an agent's folder (default: all history)",
  )
  .option('--skipped', 'list the lines that imports could not read, and import nothing')
  .addOption(new Option('--trace <dir>', 'the same as giving the path').conflicts('skipped'))
  .option('--force', 'replace a stored run that has the same id as the one that was sent')
  .addHelpText('after', examples('import', 'import bug.herdlens', 'import --skipped'))
  .action(async (given: string | undefined, flags: Flags) => {
    if (given !== undefined && (flags.skipped || flags.trace !== undefined)) {
      throw new HerdlensError('usage', `Give a path or ${flags.skipped ? '--skipped' : '--trace'}, not both.`);
    }
    const path = given ?? flags.trace;
    if (path !== undefined) return importPath(path, flags);
    if (flags.force) throw new HerdlensError('usage', '--force replaces a run with one that was sent. Add its path.');
    if (flags.skipped) report(flags, { lines: await withStore(findHome(), skippedLines) }, renderSkipped);
    else await importAll(flags);
  });
