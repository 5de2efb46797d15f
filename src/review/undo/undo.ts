// Takes back one prompt's changes, or those of an earlier undo.

import { switchesSince } from '#server/agents/transcript/branches.ts';
import { branchOf } from '#server/config/project.ts';
import { HerdlensError } from '#server/model/error.ts';
import { oneLine } from '#server/model/format.ts';
import { promptName } from '#server/model/prompt.ts';
import type { Run } from '#server/model/run.ts';
import type { Undone } from '#server/model/undo.ts';
import {
  changesOf,
  type FileHistory,
  filesOfPrompt,
  isOfSpells,
  type PromptChanges,
  readFileHistory,
} from '#server/prompts/files.ts';
import { requireSpan } from '#server/prompts/position.ts';
import { type PromptSpan, promptSpans } from '#server/prompts/spans.ts';
import { type RunFiles, requireFiles } from '#server/snapshots/checkpoints.ts';
import { changesBetween, type EntryChange, type MergeRepo } from '#server/snapshots/merge/entries.ts';
import type { Reasons } from '#server/snapshots/merge/plan.ts';
import { findSaved } from '#server/snapshots/merge/saved.ts';
import { realPath } from '#server/snapshots/paths.ts';
import { snapshotStoreOf } from '#server/snapshots/snapshot-store.ts';
import { NO_WORDS } from '#server/spells/prompt.ts';
import type { Store } from '#server/store/store.ts';
import { noteTakeReversal } from '#server/store/takes.ts';
import { noteReversal, noteUndo, undonePrompts } from '#server/store/undone-prompts.ts';
import { type PathOptions, pathFilter } from '../diff.ts';
import { runJob, type WantedChanges, type WriteOptions } from './apply.ts';
import { type Doubt, doubtsIn, NOT_THE_AGENT } from './authors.ts';
import { explainConflicts } from './later-prompts.ts';
import { MOVED_IN, movedIn } from './moved-in.ts';
import { deletedUnsaved, missedBySnapshots, NO_SNAPSHOT, namedButUnsaved } from './unsaved.ts';

export interface UndoOptions extends WriteOptions, PathOptions {
  /** Such as `p3`. Left out, it is the last that changed any of the paths and has not been undone. */
  prompt?: string;
}

interface PromptWork {
  /** From the files as the prompt left them, which `base` holds, back to what they were. */
  changes: EntryChange[];
  base: string;
  skipped: Reasons;
  warnings: string[];
}

const LATE = 'A snapshot came late, so the diff may hold more or less than this prompt did.';
const UNSEEN = 'No snapshot saw some of its commands, so whatever those changed stays.';
const SHARED = 'you or another agent may have changed it during the prompt';

/** A trace could name any folder on this machine. */
export function requireOwnFiles(store: Store, run: Run): RunFiles {
  if (run.kind !== 'trace') return requireFiles(store, run);
  throw new HerdlensError(
    'foreign-run',
    `${run.id} was imported from a trace, so its folder is not yours to write. Use \`herdlens diff\` to get a patch.`,
  );
}

function cameLate({ mainTurns }: PromptSpan, { snapshots }: FileHistory): boolean {
  return snapshots.some(({ turnId, trusted }) => turnId === mainTurns[0]?.id && !trusted);
}

/** Which of the paths that differ between a prompt's two snapshots may hold somebody else's work. */
function changedByOthers(
  store: Store,
  run: Run,
  span: PromptSpan,
  history: FileHistory,
  { from, to, own, foreign }: PromptChanges,
  changed: ReadonlySet<string>,
): Reasons {
  const reasons: Reasons = new Map(Array.from(foreign, (path) => [path, NOT_THE_AGENT]));
  const ownSeqs = new Set(own.map(({ seq }) => seq));
  const others = history.changes.filter(({ seq }) => seq > from.seq && seq < to.seq && !ownSeqs.has(seq));
  const listed = new Set([...own, ...others].flatMap((change) => [change.path, change.from]));
  // A snapshot lists only so many changes. The rest are taken to have been made with the last of them.
  const unlisted = own
    .slice(-1)
    .flatMap((last) => [...changed].flatMap((path) => (listed.has(path) ? [] : { ...last, path, from: undefined })));
  // A spell of work may have no calls to judge by.
  const doubt: Doubt = isOfSpells(history)
    ? ({ shared }) => (shared ? SHARED : undefined)
    : doubtsIn(store, run, span, history.root, to.at + 1);
  for (const change of [...own, ...unlisted, ...others]) {
    const reason = doubt(change) ?? (ownSeqs.has(change.seq) ? undefined : NOT_THE_AGENT);
    if (reason) for (const path of [change.path, change.from ?? change.path]) reasons.set(path, reason);
  }
  return reasons;
}

/** What a prompt's agent alone changed, where snapshots hold both sides. */
export async function workOfPrompt(
  store: Store,
  repo: MergeRepo,
  run: Run,
  span: PromptSpan,
  history: FileHistory,
  force = false,
): Promise<PromptWork> {
  const seen = changesOf(run, span, history);
  const last = seen?.to ?? history.snapshots.at(-1) ?? requireFiles(store, run).last;
  const reversed = seen ? await changesBetween(repo, seen.to.tree, seen.from.tree) : [];
  const changed = new Set(reversed.flatMap(({ path, newPath }) => [path, newPath]));
  const { files, hasUnseenCommands } = filesOfPrompt(store, run, span, history);
  const named = [
    ...files.map(({ path }) => path),
    ...(await namedButUnsaved(repo, run, span, last)),
    ...(await deletedUnsaved(store, repo, run, span)),
  ];
  const warnings = [seen?.caveat, cameLate(span, history) && LATE, hasUnseenCommands && UNSEEN].flatMap(
    (one) => one || [],
  );
  const skipped: Reasons = new Map(named.filter((path) => !changed.has(path)).map((path) => [path, NO_SNAPSHOT]));
  if (!seen) return { changes: [], base: last.tree, skipped, warnings };

  if (!force) {
    for (const [path, reason] of changedByOthers(store, run, span, history, seen, changed)) skipped.set(path, reason);
    for (const path of movedIn(store, repo.workTree, span, seen, reversed)) skipped.set(path, MOVED_IN);
  }
  for (const path of await missedBySnapshots(store, repo, run, seen.from.tree, reversed))
    skipped.set(path, NO_SNAPSHOT);
  const changes = reversed.filter(({ path, newPath }) => !skipped.has(path) && !skipped.has(newPath));
  // Both names of a renamed file stay as they are.
  for (const { path, newPath } of reversed) if (skipped.has(newPath)) skipped.set(path, skipped.get(newPath) ?? '');
  return { changes, base: last.tree, skipped, warnings };
}

/** An undo writes files alone, so on another branch they show as changes to that one. */
function otherBranch(root: string, { at }: PromptSpan): string | false {
  const [[first], now] = [switchesSince(root, at), branchOf(root)];
  if (!first || first.left === now) return false;
  const [began, stays] = [first.left, now].map((branch) => (branch ? `the branch ${branch}` : 'a detached HEAD'));
  return `The prompt began on ${began}. The checkout is on ${stays} now, and stays there.`;
}

async function changesToUndo(store: Store, repo: MergeRepo, run: Run, options: UndoOptions): Promise<WantedChanges> {
  const isWanted = pathFilter(repo.workTree, options);
  const spans =
    options.prompt === undefined ? promptSpans(store, run.id) : [requireSpan(store, run.id, options.prompt)];
  const history = readFileHistory(store, run, spans[0]?.seq ?? -1);
  const what = options.paths?.length ? 'those paths' : 'any file';
  const undone = new Set(undonePrompts(store, run.id));
  // --force is for what the last undo left alone, so it must not go on to an earlier prompt.
  const passesUndone = options.prompt === undefined && !options.force;
  for (const span of spans.reverse()) {
    if (!history) break;
    if (passesUndone && undone.has(span.n)) continue;
    const work = await workOfPrompt(store, repo, run, span, history, options.force);
    const changes = work.changes.filter(({ path, newPath }) => isWanted(path) || isWanted(newPath));
    const skipped = new Map([...work.skipped].filter(([path]) => isWanted(path)));
    // A prompt that wrote only outside the project, as to a plan or a note of the agent's own, changed nothing here.
    const isIdle =
      changes.length === 0 &&
      !work.warnings.includes(UNSEEN) &&
      [...skipped.keys()].every((path) => path.startsWith('/'));
    if (isIdle && options.prompt === undefined) continue;
    const [name, words] = [promptName(span.n), span.text !== NO_WORDS && oneLine(span.text, 60)];
    const isPartial = skipped.size > 0 || changes.length < work.changes.length;
    const warnings = [
      undone.has(span.n) && `${name} has been undone once already.`,
      isIdle && `No snapshot shows that ${name} changed ${what}. Snapshots leave out what git ignores.`,
      otherBranch(repo.workTree, span),
      !options.paths?.length &&
        [...skipped.values()].some((reason) => reason !== NO_SNAPSHOT) &&
        `\`herdlens undo ${run.id} ${name} --force\` also undoes what is left alone, if a snapshot holds it.`,
    ].flatMap((one) => one || []);
    return {
      ...{ changes, skipped, base: work.base, prompt: span.n, label: `before ${name}` },
      title: `Undo ${name} of ${run.id}${words ? `: “${words}”` : ''}`,
      sentence: `I undid ${isPartial ? 'some of ' : ''}your edits for ${words ? `"${words}"` : 'an earlier prompt'}`,
      warnings: [...work.warnings, ...warnings],
      explainConflicts: (conflicts) => explainConflicts(store, run, span, history.root, conflicts),
    };
  }
  const apart = passesUndone && undone.size > 0 ? ', apart from those that are undone already' : '';
  throw new HerdlensError(
    'nothing-to-undo',
    `No prompt of ${run.id} changed ${what}${apart}. See \`herdlens show ${run.id}\`.`,
  );
}

export async function undoPrompt(store: Store, run: Run, options: UndoOptions = {}): Promise<Undone> {
  const root = realPath(requireOwnFiles(store, run).root);
  const findChanges = (repo: MergeRepo): Promise<WantedChanges> => changesToUndo(store, repo, run, options);
  const snapshots = snapshotStoreOf(store.home, run);
  const done = await runJob(store, { runId: run.id, root, snapshots, findChanges }, options);
  if (done.id && done.prompt && !options.paths?.length)
    noteUndo(store, run.id, { id: done.id, prompt: done.prompt, isUndone: true });
  return done;
}

/** Puts back the files that an undo or a take replaced. What has been done to them since is kept here too. */
export async function restoreSaved(
  store: Store,
  id: string,
  options: WriteOptions & PathOptions = {},
): Promise<Undone> {
  const { snapshots, saved } = findSaved(store.home, id);
  const isWanted = pathFilter(saved.root, options);
  const findChanges = async (repo: MergeRepo): Promise<WantedChanges> => ({
    changes: (await changesBetween(repo, saved.after, saved.before)).filter(
      ({ path, newPath }) => isWanted(path) || isWanted(newPath),
    ),
    ...{ skipped: new Map(), warnings: [], prompt: null, label: `before ${id}` },
    permissions: new Map(saved.permissions),
    title: `Put back the files from before ${id}`,
    sentence: 'I put some files back as they were earlier',
  });
  const done = await runJob(store, { runId: saved.runId, root: saved.root, snapshots, findChanges }, options);
  if (!done.id) return done;
  noteReversal(store, saved.runId, done.id, id);
  // Some of a fork's work stays if only some paths are put back.
  if (!options.paths?.length) noteTakeReversal(store, saved.runId, done.id, id);
  return done;
}
