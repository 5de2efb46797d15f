import { agentById } from '#server/agents/registry.ts';
import type { RunCheckpoints } from '#server/model/api/timeline.ts';
import type { TurnFiles } from '#server/model/api/turns.ts';
import type { EventOf } from '#server/model/event.ts';
import type { FileChange } from '#server/model/events/files.ts';
import type { Run } from '#server/model/run.ts';
import type { Turn } from '#server/model/turn.ts';
import { changesToShow, readFileHistory } from '#server/prompts/files.ts';
import type { PromptSpan } from '#server/prompts/spans.ts';
import { listCheckpoints, type Snapshot, snapshotsOf, whyNoSnapshots } from '#server/snapshots/checkpoints.ts';
import { snapshotStoreOf } from '#server/snapshots/snapshot-store.ts';
import { diffTrees, patchBetween } from '#server/snapshots/trees.ts';
import { readEvents } from '#server/store/events.ts';
import { promptEvents } from '#server/store/prompt-events.ts';
import type { Store } from '#server/store/store.ts';

const MOST_PATCHED_LINES = 20_000;
const MOST_PATCHED_FILES = 200;
const MOST_PATCH_BYTES = 2 * 1024 * 1024;

export function runCheckpoints(store: Store, run: Run): RunCheckpoints {
  const { checkpoints: listed, reason } = listCheckpoints(store, run);
  const promptSeqs = new Map(promptEvents(store, run.id).map(({ n, seq }) => [n, seq]));
  const checkpoints = listed.map(({ seq, turn, turnId, prompt, startsPrompt }) => {
    const promptSeq = (startsPrompt && prompt !== null ? promptSeqs.get(prompt) : undefined) ?? null;
    return { seq, turn, prompt, promptSeq, isEnd: turnId === null };
  });
  return { checkpoints, takesPrompt: agentById(run.agent)?.rerun !== undefined, unavailable: reason };
}

/** Of the text files among `changes`. Null if there are none, or it is too large for a page. */
async function patchOf(
  store: Store,
  run: Run,
  from: Snapshot,
  to: Snapshot,
  changes: FileChange[],
): Promise<string | null> {
  const texts = changes.filter(({ insertions }) => insertions !== null);
  const lines = texts.reduce((sum, { insertions, deletions }) => sum + Number(insertions) + Number(deletions), 0);
  if (texts.length === 0 || lines > MOST_PATCHED_LINES || texts.length > MOST_PATCHED_FILES) return null;
  const paths = texts.flatMap((change) => (change.from === undefined ? change.path : [change.from, change.path]));
  const patch = await patchBetween(snapshotStoreOf(store.home, run), from.tree, to.tree, paths);
  return patch.length <= MOST_PATCH_BYTES ? patch.toString() : null;
}

/** The same files as `herdlens diff RUN pN` has. */
export async function promptFiles(store: Store, run: Run, span: PromptSpan): Promise<TurnFiles> {
  const unknown = (unavailable: string): TurnFiles => ({ changes: [], patch: null, unavailable });
  if (snapshotsOf(store, run).length === 0) return unknown(whyNoSnapshots(store, run));
  const history = readFileHistory(store, run, span.seq);
  const seen = history && changesToShow(store, run, span, history);
  if (!seen) return unknown('No snapshot shows a change that this prompt made.');
  const all = await diffTrees(snapshotStoreOf(store.home, run), seen.from.tree, seen.to.tree);
  const changes = all.filter(({ path }) => !seen.foreign.has(path));
  return { changes, patch: await patchOf(store, run, seen.from, seen.to, changes), unavailable: null };
}

/** Reads a run's snapshots once, for any number of its turns. */
export function fileReader(store: Store, run: Run, { withPatches = true } = {}): (turn: Turn) => Promise<TurnFiles> {
  const taken = snapshotsOf(store, run);
  const all = readEvents(store, run.id, { kinds: ['fs.change'] });

  async function patchOfTurn(changes: EventOf<'fs.change'>[]): Promise<string | null> {
    // A change is written just before the snapshot that found it.
    const from = taken.findLast(({ seq }) => seq < (changes[0]?.seq ?? 0));
    const to = taken.find(({ seq }) => seq > (changes.at(-1)?.seq ?? 0));
    return from && to ? patchOf(store, run, from, to, changes) : null;
  }

  function whyUnknown(turn: Turn): string | null {
    if (taken.length === 0) return whyNoSnapshots(store, run);
    if (turn.lane.kind !== 'main') return 'Changes are listed under the main turn that was under way.';
    const isCovered = taken.some(({ seq, turnId }) => seq > turn.seq && turnId !== turn.id);
    return isCovered ? null : 'No snapshot has been taken since this turn.';
  }

  return async (turn) => {
    const changes = all.filter(({ turnId }) => turnId === turn.id);
    return {
      changes,
      patch: withPatches ? await patchOfTurn(changes) : null,
      unavailable: changes.length > 0 ? null : whyUnknown(turn),
    };
  };
}
