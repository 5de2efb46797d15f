import { NO_LINK } from '../pieces.ts';
import type { Value } from '../sqlite.ts';
import type { Store } from '../store.ts';

/** The columns of `turns` that hold a piece. */
export const PIECE_COLUMNS = [
  'request_head',
  'request_frame',
  'request_system',
  'request_tools',
  'response_head',
  'response_body',
  'exchange',
];

/** The pieces and links that some runs use. */
export interface References {
  pieces: Set<number>;
  links: Set<number>;
}

export function noReferences(): References {
  return { pieces: new Set(), links: new Set() };
}

function addPiece(inUse: References, added: number[], piece: number | null): void {
  if (piece === null || inUse.pieces.has(piece)) return;
  inUse.pieces.add(piece);
  added.push(piece);
}

/** Adds what some turns use, and returns the pieces that were not there yet, in the order of the turns. */
export function addTurns(store: Store, inUse: References, clause: string, ...parameters: Value[]): number[] {
  const added: number[] = [];
  const turns = `SELECT request_tail AS tail, ${PIECE_COLUMNS} FROM turns ${clause}`;
  for (const { tail, ...pieces } of store.all<Record<string, number | null>>(turns, ...parameters)) {
    for (const piece of Object.values(pieces)) addPiece(inUse, added, piece);
    for (let id = tail ?? NO_LINK; id !== NO_LINK && !inUse.links.has(id); ) {
      inUse.links.add(id);
      const sql = 'SELECT piece_id AS piece, parent_id AS parent FROM links WHERE id = ?';
      const link = store.get<{ piece: number; parent: number }>(sql, id);
      addPiece(inUse, added, link?.piece ?? null);
      id = link?.parent ?? NO_LINK;
    }
  }
  return added;
}

/** Adds what a run uses, and returns the pieces that were not there yet. */
export function addRun(store: Store, inUse: References, runId: string): number[] {
  const added = addTurns(store, inUse, 'WHERE run_id = ?', runId);
  const payloads = store.column('SELECT payload FROM events WHERE run_id = ? AND payload IS NOT NULL', runId);
  for (const piece of payloads) addPiece(inUse, added, piece);
  return added;
}

export function piecesOfRun(store: Store, runId: string): number[] {
  return addRun(store, noReferences(), runId);
}

export function runsUsing(store: Store, pieces: ReadonlySet<number>): string[] {
  const runs = pieces.size === 0 ? [] : store.column<string>('SELECT id FROM runs ORDER BY started_at');
  return runs.filter((runId) => piecesOfRun(store, runId).some((piece) => pieces.has(piece)));
}
