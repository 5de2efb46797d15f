import { starredRuns } from '../flags.ts';
import { isRecording } from '../lock.ts';
import { storedBytes } from '../packs.ts';
import { PROJECT } from '../projects.ts';
import type { Store } from '../store.ts';
import { addRun, noReferences, piecesOfRun } from './references.ts';

export interface AgedRun {
  id: string;
  agent: string;
  project: string;
  lastActiveAt: number;
  /** The last activity of the run or of any fork of it. Infinite while one of them is live or starred. */
  neededAt: number;
  hasBodies: boolean;
  /** About what dropping its bodies frees, once those of all older runs are gone. */
  bytes: number;
}

type Row = Omit<AgedRun, 'hasBodies' | 'bytes'> & { forkOf: string | null; isOpen: number };

/** A piece's row, its hash in the index, and a link to it. */
const BYTES_PER_PIECE = 60;

function withForks(store: Store, rows: Row[]): Row[] {
  const starred = starredRuns(store);
  const byId = new Map(rows.map((row) => [row.id, row]));
  for (const row of rows) {
    const isLive = row.isOpen && isRecording(store.home, row.id);
    if (isLive || starred.has(row.id)) row.neededAt = Number.POSITIVE_INFINITY;
    let ancestor = byId.get(row.forkOf ?? '');
    for (; ancestor && ancestor.neededAt < row.neededAt; ancestor = byId.get(ancestor.forkOf ?? '')) {
      ancestor.neededAt = row.neededAt;
    }
  }
  return rows;
}

/** In the order in which they may lose their bodies: the longest unneeded first, and a fork before its parent. */
export function runsByAge(store: Store): AgedRun[] {
  const rows = store.all<Row>(
    `SELECT id, agent, ${PROJECT} AS project, last_active_at AS lastActiveAt,
       max(last_active_at, coalesce(ended_at, 0)) AS neededAt,
       iif(kind = 'fork', parent_id, NULL) AS forkOf, ended_at IS NULL AS isOpen FROM runs ORDER BY started_at`,
  );
  const newestFirst = withForks(store, rows).sort((a, b) => b.neededAt - a.neededAt || 0);
  const inUse = noReferences();
  const measured = newestFirst.map(({ forkOf: _forkOf, isOpen: _isOpen, ...run }) => {
    const own = addRun(store, inUse, run.id);
    return { run, count: own.length, bytes: own.reduce((total, piece) => total + storedBytes(store, piece), 0) };
  });
  const indexBytes = store.value<number>('SELECT total(length(block)) FROM search_data') ?? 0;
  const indexShare = indexBytes / (measured.reduce((total, { bytes }) => total + bytes, 0) || 1);
  return measured.reverse().map(({ run, count, bytes }) => ({
    ...run,
    bytes: Math.round(bytes * (1 + indexShare) + count * BYTES_PER_PIECE),
    hasBodies: count > 0 || piecesOfRun(store, run.id).length > 0,
  }));
}
