import { basename, dirname, join, relative, resolve } from 'node:path';
import type { EventOf } from '#server/model/event.ts';
import type { FileChange } from '#server/model/events/files.ts';
import type { Run } from '#server/model/run.ts';
import type { ToolCall } from '#server/model/tool.ts';
import { rootOf } from '#server/snapshots/checkpoints.ts';
import { isWithin, realPath } from '#server/snapshots/paths.ts';
import { readEvents } from '#server/store/events.ts';
import { findPrompt, promptEvents } from '#server/store/prompt-events.ts';
import { getRun, runsInFolders } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';
import { type Take, takesOf } from '#server/store/takes.ts';
import { callsWriting } from '#server/store/tool-calls.ts';
import { getTurn, turnNumber } from '#server/store/turns.ts';
import { undonePrompts } from '#server/store/undone-prompts.ts';
import { type ChangingCall, type Evidence, findChangingCall, saidBefore, writesPath } from './changing-call.ts';

export interface Blamed extends Pick<FileChange, 'insertions' | 'deletions'> {
  runId: string;
  agent: string;
  seq: number;
  at: number;
  /** Absolute. It differs from the one asked about for a folder, and for a file that was renamed away. */
  path: string;
  /** `written` is all that a run without snapshots can tell, or a take of a file that its fork never changed. */
  status: FileChange['status'] | 'written';
  /** The main-lane turn, counted from 1. Null before the first. */
  turn: number | null;
  /** The prompt that the agent was working on. Null before the first, and once it had answered. */
  prompt: { n: number; text: string } | null;
  /** Null when no call was running, or several that fit equally. */
  call: (Pick<ToolCall, 'seq' | 'callId' | 'name' | 'summary'> & { evidence: Evidence }) | null;
  /** The model's last words before that call, within that prompt. */
  said: string | null;
  /** Another run was live in the folder. */
  shared: boolean;
  /** `recorded` when a snapshot saw the change, the run was alone, and one of its calls accounts for it. */
  confidence: 'recorded' | 'inferred';
  /** The user has undone its prompt. */
  isUndone: boolean;
  /** A take has put a fork's work in its place. */
  isReplaced: boolean;
  /** Set for a fork's change, which a take brought here at `at`. `herdlens undo ID` reverses that take. */
  takeId: string | null;
}

export interface BlameOptions {
  path: string;
  cwd: string;
  /** Only this many of the newest changes are given. */
  limit?: number;
}

/** `explain` reads bodies, so it is called only for what is shown. */
interface Finding {
  at: number;
  explain(): Blamed;
}

/** From a take's write of a file until the take is noted. */
const LONGEST_TAKE_MS = 2000;

function describe(
  store: Store,
  run: Run,
  pathInRoot: string,
  cause: ChangingCall | undefined,
  seen?: { turnId: number | null; at: number; inPrompt?: number },
): Pick<Blamed, 'runId' | 'agent' | 'turn' | 'prompt' | 'call' | 'said' | 'isUndone' | 'isReplaced' | 'takeId'> {
  const turn = getTurn(store, cause?.call.turnId ?? seen?.turnId ?? -1);
  const hadAnswered = !cause && turn?.stopReason !== 'tool_use' && (turn?.endedAt ?? Infinity) < (seen?.at ?? 0);
  const found = seen?.inPrompt
    ? promptEvents(store, run.id).find(({ n }) => n === seen.inPrompt)
    : turn && !hadAnswered && findPrompt(store, turn);
  const prompt = found ? { n: found.n, text: found.text } : null;
  const replaces = ({ seq, at, paths }: Take): boolean =>
    turn !== undefined && turn.seq >= seq && turn.startedAt <= at && paths.includes(pathInRoot);
  const isReplaced = prompt !== null && takesOf(store, run.id).some(replaces);
  const isUndone = prompt !== null && !isReplaced && undonePrompts(store, run.id).includes(prompt.n);
  const marks = { isUndone, isReplaced, takeId: null };
  const whose = { runId: run.id, agent: run.agent, turn: turnNumber(store, run.id, turn?.id), prompt, ...marks };
  if (!cause) return { ...whose, call: null, said: null };
  const { call, evidence } = cause;
  const { seq, callId, name, summary } = call;
  return { ...whose, call: { seq, callId, name, summary, evidence }, said: saidBefore(store, call) };
}

function seenInSnapshots(store: Store, run: Run, root: string, path: string): Finding[] {
  const wanted = relative(root, path);
  const concerns = (one: string | undefined): boolean => one !== undefined && (wanted === '' || isWithin(wanted, one));
  return readEvents(store, run.id, { kinds: ['fs.change'] })
    .filter((change) => concerns(change.path) || concerns(change.from))
    .map(({ seq, at, turnId, status, insertions, deletions, shared, inPrompt, ...names }) => ({
      at,
      explain() {
        const paths = [names.path, names.from ?? names.path].map((one) => join(root, one));
        const cause = findChangingCall(store, run, paths, at);
        const confidence = cause && !shared ? 'recorded' : 'inferred';
        const change = { seq, at, path: join(root, names.path), status, insertions, deletions, shared };
        return { ...describe(store, run, names.path, cause, { turnId, at, inPrompt }), ...change, confidence };
      },
    }));
}

/** For transcripts, `--no-fs`, and files that snapshots leave out. */
function claimedByCalls(store: Store, run: Run, root: string, path: string): Finding[] {
  return callsWriting(store, run.id, basename(path))
    .filter((call) => writesPath(call, run.cwd, path))
    .map((call) => ({
      at: call.at,
      explain: () => ({
        ...describe(store, run, relative(root, path), { call, evidence: 'writes-path' }),
        seq: call.seq,
        at: call.at,
        path,
        status: 'written',
        insertions: null,
        deletions: null,
        shared: false,
        confidence: 'inferred',
      }),
    }));
}

function startOf(store: Store, run: Run): { first: EventOf<'fs.snapshot'> | undefined; root: string } {
  const [first] = readEvents(store, run.id, { kinds: ['fs.snapshot'], limit: 1 });
  return { first, root: realPath(rootOf(run, first)) };
}

/** What the forks of a take did to one of its files, newest first. Each counts until the next was forked from it. */
function changesOfForks(store: Store, { forkIds }: Take, file: string): Blamed[] {
  const forks = forkIds.flatMap((id) => getRun(store, id) ?? []);
  return forks.flatMap((fork, index) => {
    const { root } = startOf(store, fork);
    const leftAt = forks[index - 1]?.parent?.seq;
    const until = typeof leftAt === 'number' ? readEvents(store, fork.id, { afterSeq: leftAt - 1, limit: 1 })[0] : null;
    const findings = seenInSnapshots(store, fork, root, join(root, file));
    return findings
      .filter(({ at }) => at <= (until?.at ?? Infinity))
      .map(({ explain }) => explain())
      .map((change) => ({ ...change, path: relative(root, change.path) }))
      .reverse();
  });
}

/** A fork works in a folder of its own, so its changes reach the user's files only when they take it. */
function broughtByTakes(store: Store, run: Run, path: string): Finding[] {
  const takes = takesOf(store, run.id);
  if (takes.length === 0) return [];
  const { root } = startOf(store, run);
  return takes.flatMap((take) => {
    const { at, forkIds, undoIds } = take;
    const putBack = (file: string): Blamed => ({
      ...{ runId: forkIds[0] ?? run.id, agent: run.agent, seq: 0, at, path: file, status: 'written' },
      ...{ insertions: null, deletions: null, turn: null, prompt: null, call: null, said: null },
      ...{ shared: false, confidence: 'recorded', isUndone: false, isReplaced: false, takeId: null },
    });
    const changes = take.paths
      .filter((file) => isWithin(path, join(root, file)))
      .flatMap((file) => {
        const ofForks = changesOfForks(store, take, file);
        return ofForks.length > 0 ? ofForks : putBack(file);
      });
    // A rename is found under both of its names.
    const distinct = new Map(changes.map((change) => [`${change.runId} ${change.seq} ${change.path}`, change]));
    return [...distinct.values()].map((change) => ({
      at,
      explain: () => ({ ...change, at, path: join(root, change.path), takeId: undoIds.at(-1) ?? null }),
    }));
  });
}

function findingsOf(store: Store, run: Run, path: string): Finding[] {
  const { first, root } = startOf(store, run);
  const seen = first && isWithin(root, path) ? seenInSnapshots(store, run, root, path) : [];
  if (first?.inPrompt) {
    // Spells may have missed a prompt, or its start.
    const covered = new Set(seen.map(({ explain }) => explain().prompt?.n));
    return [
      ...seen,
      ...claimedByCalls(store, run, root, path).filter(({ explain }) => !covered.has(explain().prompt?.n)),
    ];
  }
  return seen.length > 0 ? seen : claimedByCalls(store, run, root, path);
}

/** Every live run in a folder sees each change there. If one run's call names the file, the others are left out. */
function withoutUninvolvedRuns(changes: Blamed[]): Blamed[] {
  const namesFile = ({ call }: Blamed): boolean => call !== null && call.evidence !== 'only-call';
  const isSame = (a: Blamed, b: Blamed): boolean => a.path === b.path && a.at === b.at;
  return changes.filter(
    (change) =>
      !change.shared || namesFile(change) || !changes.some((other) => isSame(change, other) && namesFile(other)),
  );
}

/** A run that is still live sees a take's writes too, as changes that none of its prompts or calls accounts for. */
function withoutSeenTakes(changes: Blamed[]): Blamed[] {
  const takes = changes.filter(({ takeId }) => takeId !== null);
  const isOfTake = ({ path, at }: Blamed): boolean =>
    takes.some((take) => take.path === path && at <= take.at && take.at - at < LONGEST_TAKE_MS);
  return changes.filter((change) => change.takeId || change.prompt || change.call || !isOfTake(change));
}

/** Who changed or deleted a file, or the files of a folder. Newest first. */
export function blame(store: Store, { path: given, cwd, limit }: BlameOptions): { path: string; changes: Blamed[] } {
  const absolute = resolve(cwd, given);
  const path = join(realPath(dirname(absolute)), basename(absolute));
  const findings = runsInFolders(store, (run) => [run.cwd, run.checkout].some((one) => isWithin(realPath(one), path)))
    .flatMap((run) => [...findingsOf(store, run, path), ...broughtByTakes(store, run, path)])
    .sort((a, b) => b.at - a.at);
  const oldest = limit === undefined ? 0 : (findings[limit - 1]?.at ?? 0);
  const changes = findings.filter(({ at }) => at >= oldest).map((finding) => finding.explain());
  return { path, changes: withoutUninvolvedRuns(withoutSeenTakes(changes)).slice(0, limit) };
}
