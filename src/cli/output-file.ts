// What a command asks before it writes to a name that the user gave.
import { extname } from 'node:path';
import { HerdlensError } from '#server/model/error.ts';
import { holdsOtherContent } from '#src/share/earlier-export.ts';
import { type CommonFlags, confirm, notice } from '#src/terminal/output.ts';

const FILE_ENDING = /^\.(?:herdlens|html|md|markdown|txt|jsonl?|csv|pdf|zip|tar|t?gz|svg|png|gif|jpe?g)$/i;

async function requireYes(flags: CommonFlags, question: string): Promise<void> {
  if (!(await confirm(flags, question))) throw new HerdlensError('declined', 'Nothing was written.');
}

export async function askToReplace(flags: CommonFlags, path: string): Promise<void> {
  if (holdsOtherContent(path)) await requireYes(flags, `${path} exists, and is not an export of herdlens. Replace it?`);
}

/** Nothing is lost by a misleading name, so a script is only warned. */
export async function askAboutFolderName(flags: CommonFlags, path: string): Promise<void> {
  const ending = extname(path);
  if (!FILE_ENDING.test(ending)) return;
  const warning = `${path} will be a folder, not a ${ending} file.`;
  if (process.stdin.isTTY && !flags.yes) await requireYes(flags, `${warning} Go on?`);
  else notice(warning);
}
