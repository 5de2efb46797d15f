import type { Store } from './store.ts';

/** The tail of an empty history. */
export const NO_LINK = 0;

export function putLink(store: Store, parentId: number, pieceId: number): number {
  return (
    store.value<number>('SELECT id FROM links WHERE parent_id = ? AND piece_id = ?', parentId, pieceId) ??
    store.run('INSERT INTO links (parent_id, piece_id) VALUES (?, ?)', parentId, pieceId).lastInsertRowid
  );
}

/** Walks a history from its newest entry to its oldest. */
export function* linksFrom(store: Store, tail: number): Generator<{ pieceId: number; parentId: number }> {
  const sql = 'SELECT piece_id AS pieceId, parent_id AS parentId FROM links WHERE id = ?';
  for (let id = tail; id !== NO_LINK; ) {
    const link = store.get<{ pieceId: number; parentId: number }>(sql, id);
    if (!link) throw new Error(`Link ${id} is missing from the store.`);
    yield link;
    id = link.parentId;
  }
}

/** The tail that a history had before its last `count` entries. */
export function linkBefore(store: Store, tail: number, count: number): number {
  let id = tail;
  for (let left = count; left > 0; left--) {
    id = store.value<number>('SELECT parent_id FROM links WHERE id = ?', id) ?? NO_LINK;
  }
  return id;
}
