import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { confineLinks } from '#server/snapshots/confine-links.ts';
import { isWithin, realPath } from '#server/snapshots/paths.ts';
import { clone } from '#server/snapshots/workspace.ts';
import { readEvents } from '#server/store/events.ts';
import type { Store } from '#server/store/store.ts';
import type { Recording } from '../player/recording.ts';
import type { ReplayWorkspace } from './workspace.ts';

const SCRIPT = /\.(?:[cm]?[jt]s|py|rb|sh|jar)$/;

function outermostMissing(path: string): string {
  return existsSync(dirname(path)) ? path : outermostMissing(dirname(path));
}

/** Snapshots lack a program that is ignored, as `dist/agent.js` is. It is copied as it is now, with its whole folder. */
export async function copyIgnoredProgram(
  store: Store,
  { run, args }: Recording,
  { root, cwd, relinked, moves, toActual }: ReplayWorkspace,
): Promise<void> {
  const [[project = root] = []] = moves;
  const ownWork = new Set(readEvents(store, run.id, { kinds: ['fs.change'] }).map(({ path }) => join(root, path)));
  for (const name of namesIn(args)) {
    const wanted = resolve(cwd, toActual.text(name));
    const isLacking = isWithin(root, realPath(wanted)) && !existsSync(wanted) && !ownWork.has(wanted);
    if (!isLacking || !existsSync(join(project, relative(root, wanted)))) continue;
    const folder = outermostMissing(wanted);
    const source = realPath(join(project, relative(root, folder)));
    await clone(source, folder);
    relinked.push(...confineLinks(root, [{ folder, source }], [project]));
  }
}

/** The arguments that name the program and its script. A bare name is looked for on PATH. */
function namesIn(args: readonly string[]): string[] {
  return [args[0]?.includes('/') ? args[0] : [], args.find((arg) => SCRIPT.test(arg)) ?? []].flat();
}

/** A relative path that leaves the project leads nowhere from the scratch copy, so it is given in full. */
export function programArgs({ run, args, foreign }: Recording, { recordedRoot, toActual }: ReplayWorkspace): string[] {
  const leaves = (name: string): boolean => name.includes('../') && !isWithin(recordedRoot, resolve(run.cwd, name));
  // A trace may not choose a file on this machine by way of its folder.
  const outside = foreign ? [] : namesIn(args).filter(leaves);
  return args.map((arg) => toActual.text(outside.includes(arg) ? resolve(run.cwd, arg) : arg));
}

/** The interpreter's own error would not say why its script is missing. */
export function missingProgramNote(recording: Recording, workspace: ReplayWorkspace): string | undefined {
  const paths = namesIn(programArgs(recording, workspace)).map((name) => resolve(workspace.cwd, name));
  const missing = paths.find((path) => !existsSync(path) && !isWithin(workspace.root, path));
  return (
    missing &&
    `${basename(missing)} was outside the project, so the recording has no copy of it, and it is not where the command looks. Put it back, or move it into the project and record again.`
  );
}
