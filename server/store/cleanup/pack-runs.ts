// Writers store each piece alone, which is quickest. This later compresses a conversation's pieces together.
import { decompress } from '../compression.ts';
import { isRecording } from '../lock.ts';
import { encodePack, PACK_BYTES, putPack } from '../packs.ts';
import { upgradeWhenSafe } from '../schema/upgrade.ts';
import { sqliteFault } from '../sqlite.ts';
import { writeState } from '../state.ts';
import type { Store } from '../store.ts';
import { runExists } from '../write/run.ts';
import { overwriteWhatIsFreed } from './batches.ts';
import { releaseFreePages } from './free-space.ts';
import { addTurns, noReferences } from './references.ts';

/** With a run's id, the key in `state` of the last turn that has been packed. */
const PACKED = 'packed:';
/** A live run's newest turns are read for its badge and its recap, so they stay as they are. */
const RECENT_TURNS = 30;

interface LoosePiece {
  id: number;
  data: Uint8Array;
  bytes: Buffer;
}

function looseData(store: Store, id: number): Uint8Array | undefined {
  const sql = "SELECT data FROM pieces WHERE id = ? AND typeof(data) = 'blob' AND length(data) < ?";
  return store.value<Uint8Array>(sql, id, PACK_BYTES);
}

function* packsToMake(store: Store, ids: readonly number[]): Generator<LoosePiece[]> {
  let pieces: LoosePiece[] = [];
  let size = 0;
  for (const id of ids) {
    const data = looseData(store, id);
    const bytes = data && decompress(data);
    if (!data || !bytes || bytes.length > PACK_BYTES) continue;
    if (size + bytes.length > PACK_BYTES) {
      yield pieces;
      [pieces, size] = [[], 0];
    }
    pieces.push({ id, data, bytes });
    size += bytes.length;
  }
  yield pieces;
}

/** Compresses before it takes the write lock. False if a piece was scrubbed, deleted or packed in the meantime. */
function tryToPack(store: Store, pieces: readonly LoosePiece[]): boolean {
  // In the order of writing, an answer is next to its copy in the following request.
  const pack = encodePack(new Map(pieces.toSorted((a, b) => a.id - b.id).map(({ id, bytes }) => [id, bytes])));
  const isUnchanged = ({ id, data }: LoosePiece): boolean => {
    const now = looseData(store, id);
    return now !== undefined && Buffer.compare(now, data) === 0;
  };
  return store.transaction(() => {
    if (!pieces.every(isUnchanged)) return false;
    putPack(store, pack);
    return true;
  });
}

function packRun(store: Store, runId: string, after: number): void {
  const sql = 'SELECT id FROM turns WHERE run_id = ? AND id > ? ORDER BY id DESC LIMIT 1 OFFSET ?';
  const last = store.value<number>(sql, runId, after, isRecording(store.home, runId) ? RECENT_TURNS : 0);
  if (last === undefined) return;
  const byConversation = 'WHERE run_id = ? AND id > ? AND id <= ? ORDER BY session_id, lane, lane_id, id';
  for (const pieces of packsToMake(store, addTurns(store, noReferences(), byConversation, runId, after, last))) {
    if (pieces.length > 1 && !tryToPack(store, pieces)) return;
  }
  store.transaction(() => writeState(store, PACKED + runId, runExists(store, runId) ? last : undefined));
}

/** The next `packRuns` looks at all of this run's turns again. */
export function forgetPacking(store: Store, runId: string): void {
  writeState(store, PACKED + runId, undefined);
}

/**
 * Packs the turns that have been recorded since it last ran. It commits each pack by itself, and is safe beside any
 * other work on the store. On a store that cannot be written it stops.
 */
export async function packRuns(store: Store): Promise<void> {
  // Not transcripts: a turn of theirs may get its text at any later time, and holds no second copy of its answer.
  const sql = `SELECT id, coalesce(CAST(value AS INTEGER), 0) AS after FROM runs LEFT JOIN state ON key = ? || id
    WHERE kind != 'transcript' ORDER BY started_at DESC`;
  try {
    if (!upgradeWhenSafe(store)) return;
    overwriteWhatIsFreed(store);
    for (const { id, after } of store.all<{ id: string; after: number }>(sql, PACKED)) packRun(store, id, after);
    await releaseFreePages(store);
  } catch (error) {
    if (!sqliteFault(error)) throw error;
  }
}
