import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { findAgent } from '#server/agents/declared.ts';
import { type Env, userHome } from '#server/config/home.ts';
import { checkoutOf } from '#server/config/project.ts';
import { HerdlensError } from '#server/model/error.ts';
import { filesOf } from '#server/snapshots/checkpoints.ts';
import { copyWorkspace, createWorkspace, type Workspace } from '#server/snapshots/workspace.ts';
import { type Move, type PathMap, toActual, toKnown } from '#server/wire/rewrite/paths.ts';
import type { Recording } from '../player/recording.ts';
import type { RerunContext } from '../with-recording.ts';
import { temporaryConfigFolder } from './agent-folder.ts';
import { copyIgnoredProgram } from './program.ts';
import { openScratch } from './scratch.ts';

/** Where an agent runs again: its files, its config folder and its environment. */
export interface ReplayWorkspace extends Workspace {
  /** For whatever else the run needs while it lives. */
  scratchDir: string;
  moves: Move[];
  /** For recorded text, such as arguments. */
  toActual: PathMap;
  env: Env;
  /** The files are still there afterwards. */
  isKept: boolean;
}

/** These name places that are no part of the project, even where they lie inside it. */
const NOT_MOVED = /^(PATH|HOME|TMPDIR|XDG_.*|HERDLENS_.*|HERDR_.*)$/;
/** These would lead git, or `cd -`, back to the user's tree. */
const NOT_KEPT = /^(GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR)|OLDPWD)$/;

function usersOwn(folder: string): Workspace {
  if (existsSync(folder))
    return { root: checkoutOf(folder), recordedRoot: checkoutOf(folder), cwd: folder, relinked: [] };
  throw new HerdlensError('no-such-folder', `${folder}, where the run was recorded, is gone. Leave out --in-place.`);
}

async function filesFor(context: RerunContext, into: string, tree?: string): Promise<Workspace> {
  const { store, options } = context;
  const { run } = context.recording;
  const files = filesOf(store, run);
  if (files && !options.inPlace) return createWorkspace(store, run, tree ?? files.first.tree, into);
  // A trace could name any folder on this machine, so the user's current folder is used instead.
  const isForeign = run.kind === 'trace';
  const folder = isForeign || !(options.inPlace || existsSync(run.cwd)) ? options.cwd : run.cwd;
  const workspace = options.inPlace ? usersOwn(folder) : await copyWorkspace(options.home, folder, into);
  if (folder === run.cwd) return workspace;
  const below = workspace.cwd.slice(workspace.root.length);
  return {
    ...workspace,
    recordedRoot: run.cwd.endsWith(below) ? run.cwd.slice(0, run.cwd.length - below.length) : run.cwd,
  };
}

export function movedEnv(env: Env, paths: PathMap): Env {
  const kept = Object.entries(env).filter(([name]) => !NOT_KEPT.test(name));
  return Object.fromEntries(
    kept.map(([name, value]) => [name, value && !NOT_MOVED.test(name) ? paths.text(value) : value]),
  );
}

/** If the user reached the project through a symbolic link, that path is moved to the workspace too. */
function linkedMoves({ run }: Recording, { root, cwd }: Workspace): Move[] {
  const [linked, below] = [run.env.LINKED_CWD, cwd.slice(root.length)];
  if (!linked) return [];
  return [linked.endsWith(below) ? [linked.slice(0, linked.length - below.length), root] : [linked, cwd]];
}

function prepare(
  { recording, options }: RerunContext,
  files: Workspace,
  scratchDir: string,
  keep: boolean,
): ReplayWorkspace {
  const { run, rerunEvent } = recording;
  const project: Move = [toKnown(rerunEvent?.moves ?? []).text(files.recordedRoot), files.root];
  const { driver } = recording;
  const temporary = driver && temporaryConfigFolder(driver.folder, recording, project, scratchDir, options.env);
  const moves = [project, ...linkedMoves(recording, files), ...(temporary?.moves ?? [])];
  const home = run.env.HOME ?? userHome(options.env);
  const env = { ...movedEnv(options.env, toActual([project], home)), ...temporary?.env, PWD: files.cwd };
  const isKept = keep || Boolean(options.inPlace);
  return { ...files, scratchDir, moves, toActual: toActual(moves, home), env, isKept };
}

export function folderNameFor(checkout: string): string {
  return basename(checkout).replace(/^\.|[^\w.+-]/g, '_') || 'project';
}

/** `tree` is the snapshot to start from: the run's first, unless given. */
export async function withWorkspace<Result>(
  context: RerunContext,
  { tree, keep = false }: { tree?: string; keep?: boolean },
  work: (workspace: ReplayWorkspace) => Promise<Result>,
): Promise<Result> {
  const { store, recording, options } = context;
  const scratch = await openScratch(options.home, options.env, keep);
  const into = join(scratch.dir, folderNameFor(recording.run.checkout));
  try {
    const workspace = prepare(context, await filesFor(context, into, tree), scratch.dir, keep);
    if (!options.inPlace && findAgent(options.home, recording.run.agent).program === null) {
      await copyIgnoredProgram(store, recording, workspace);
    }
    return await work(workspace);
  } finally {
    await scratch.close(keep ? into : undefined);
  }
}
