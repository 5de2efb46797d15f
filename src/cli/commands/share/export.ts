import { extname } from 'node:path';
import { Command, Option } from 'commander';
import { HerdlensError } from '#server/model/error.ts';
import { formatBytes, oneLine } from '#server/model/format.ts';
import type { Position } from '#server/model/prompt.ts';
import { type ExportForm, type ExportOptions, exportRun } from '#src/share/export.ts';
import { RUN_FILE_ENDING } from '#src/share/run-file.ts';
import { type CommonFlags, notice, report } from '#src/terminal/output.ts';
import { examples, position, runArgument } from '../../arguments.ts';
import { onRun } from '../../on-run.ts';
import { askAboutFolderName, askToReplace } from '../../output-file.ts';

interface Flags extends CommonFlags {
  out?: string;
  trace?: string;
  card?: string;
  graphCard?: string;
  to?: Position;
  fs?: boolean;
  content?: boolean;
}

const OTHER_FORMS = ['trace', 'card', 'graphCard'];

/** A name with no ending, such as /dev/stdout, gets the page. */
const FORMS_BY_ENDING = new Map<string, ExportForm>([
  ['', 'html'],
  ['.html', 'html'],
  ['.htm', 'html'],
  [RUN_FILE_ENDING, 'herdlens'],
  ['.svg', 'card'],
  ['.png', 'card'],
  ['.gif', 'card'],
]);

type Target = Pick<ExportOptions, 'form' | 'path'>;

function namedTarget({ out = 'trace.html', trace, card, graphCard }: Flags): Target {
  if (card !== undefined) return { form: 'card', path: card };
  if (graphCard !== undefined) return { form: 'graph-card', path: graphCard };
  if (trace !== undefined) return { form: 'trace', path: trace };
  const form = FORMS_BY_ENDING.get(extname(out).toLowerCase());
  if (form) return { form, path: out };
  throw new HerdlensError(
    'usage',
    `There is no ${oneLine(extname(out), 40)} export, so nothing was written. End the name in .html for a page, ` +
      `${RUN_FILE_ENDING} for a run that others can import, or .svg, .png or .gif for a card.`,
  );
}

function targetOf(flags: Flags): Target {
  const { form, path } = namedTarget(flags);
  if (flags.fs && form !== 'herdlens' && form !== 'trace') {
    throw new HerdlensError(
      'usage',
      `--fs adds snapshots to a run that others import. Add -o bug${RUN_FILE_ENDING}, or --trace DIR.`,
    );
  }
  if (flags.to !== undefined && form !== 'card' && form !== 'graph-card') {
    throw new HerdlensError('usage', '--to picks the event on a card. Add --card or --graph-card.');
  }
  if (flags.content && form !== 'card') {
    throw new HerdlensError('usage', '--content adds the prompt and the error to a card. Add --card, or -o why.png.');
  }
  return { form, path };
}

export const command = new Command('export')
  .description('write a run as a page, a picture, or a file that others can replay')
  .addArgument(runArgument())
  .addOption(
    new Option(
      '-o, --out <file>',
      'a page (.html), a run to import (.herdlens) or a card (default: trace.html)',
    ).conflicts(OTHER_FORMS),
  )
  .addOption(
    new Option('--card [file]', 'the chain that led to the failure, as .svg, .png or .gif')
      .preset('chain.svg')
      .conflicts(['graphCard', 'trace']),
  )
  .addOption(
    new Option('--graph-card [file]', 'the whole run, with that chain lit').preset('graph.svg').conflicts('trace'),
  )
  .option('--to <seq|pN>', 'the event that a card explains (default: the last failure)', position)
  .option('--content', "draw the prompt and the error's text on the card")
  .option('--trace <dir>', 'a new folder in the orca-trace format')
  .option('--fs', "put the project's files in a .herdlens file or a trace, which are not redacted")
  .addHelpText(
    'after',
    examples('export last -o bug.html', 'export run_3fa9 -o bug.herdlens --fs', 'export last --card why.png'),
  )
  .action(async (reference: string, flags: Flags) => {
    const { to, fs, content } = flags;
    const options = { ...targetOf(flags), cwd: process.cwd(), to, fs, content, onNotice: notice };
    const { form, path } = options;
    const result = await onRun(reference, async (store, run) => {
      // A trace takes only a new or empty folder.
      await (form === 'trace' ? askAboutFolderName : askToReplace)(flags, path);
      return exportRun(store, run, options);
    });
    report(flags, result, ({ path, bytes }) => [`Wrote ${path} (${formatBytes(bytes)}).`]);
  });
