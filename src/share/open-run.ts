// Works out which form of a shared run a path holds, from its content and not from its name.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf, HerdlensError, messageOf } from '#server/model/error.ts';
import { formatBytes, oneLine } from '#server/model/format.ts';
import { headOf, isPageOrCard } from './earlier-export.ts';
import { isRunFile, RUN_FILE_ENDING, requireRunFileSize, unpackRunFile } from './run-file.ts';
import { isArchive, MOST_ARCHIVE_BYTES, unpackArchive } from './trace/archive.ts';
import { readTraceFolder } from './trace/folder.ts';
import { EVENTS, MANIFEST, type TraceSource, tooLarge } from './trace/format.ts';

function noRun(message: string): HerdlensError {
  return new HerdlensError('no-trace', message);
}

function holdsTrace(folder: string): boolean {
  return existsSync(join(folder, MANIFEST));
}

function openFolder(folder: string): TraceSource | undefined {
  if (holdsTrace(folder)) return readTraceFolder(folder);
  const inner = readdirSync(folder).find(
    (name) => holdsTrace(join(folder, name)) && existsSync(join(folder, name, EVENTS)),
  );
  if (inner)
    throw noRun(`${folder} is a folder of runs. Name one of them, such as ${oneLine(join(folder, inner), 500)}.`);
  return undefined;
}

function openFile(path: string, size: number): TraceSource | undefined {
  if ([MANIFEST, EVENTS].includes(basename(path)) && holdsTrace(dirname(path))) return readTraceFolder(dirname(path));
  const head = headOf(path);
  if (isArchive(head)) {
    if (size > MOST_ARCHIVE_BYTES) throw tooLarge(`it holds over ${formatBytes(MOST_ARCHIVE_BYTES)}`);
    return unpackArchive(readFileSync(path));
  }
  if (isPageOrCard(head)) {
    throw noRun(`${path} only shows a run. Ask its sender for \`herdlens export RUN -o bug${RUN_FILE_ENDING}\`.`);
  }
  if (!isRunFile(head) && !path.endsWith(RUN_FILE_ENDING)) return undefined;
  requireRunFileSize(size);
  return unpackRunFile(readFileSync(path));
}

/** Opens a `.herdlens` file, a trace's folder or one of its files, or a zipped trace. Undefined for anything else. */
export function openSharedRun(path: string): TraceSource | undefined {
  try {
    const found = statSync(path);
    if (found.isDirectory()) return openFolder(path);
    return found.isFile() ? openFile(path, found.size) : undefined;
  } catch (error) {
    if (error instanceof HerdlensError) throw error;
    throw noRun(codeOf(error) === 'ENOENT' ? `There is no ${path}.` : `${path} cannot be read (${messageOf(error)}).`);
  }
}
