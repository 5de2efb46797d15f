import { compress, decompress } from './compression.ts';
import { readPack, removeFromPacks } from './packs.ts';
import type { Store } from './store.ts';
import { loadKeys, unseal } from './vault.ts';

/** Some bytes, redacted and compressed, ready to store. */
export interface Piece {
  hash: Uint8Array;
  data: Uint8Array;
  /** Present when redaction changed it: the encrypted original, or null with the vault turned off. */
  sealed?: Uint8Array | null;
}

export type PieceReader = (id: number) => Buffer;

export function putPiece(store: Store, piece: Piece): number {
  const known = store.value<number>('SELECT id FROM pieces WHERE hash = ?', piece.hash);
  if (known !== undefined) return known;
  const id = store.run('INSERT INTO pieces (hash, data) VALUES (?, ?)', piece.hash, piece.data).lastInsertRowid;
  if (piece.sealed !== undefined) store.run('INSERT INTO vault VALUES (?, ?)', id, piece.sealed);
  return id;
}

export function putOptionalPiece(store: Store, piece: Piece | undefined): number | null {
  return piece ? putPiece(store, piece) : null;
}

/** Undefined for a piece that is not in the store. */
export function readPiece(store: Store, id: number): Buffer | undefined {
  // Another process may replace the pack between the two reads. The piece then names the new one.
  for (let triedPack: number | undefined; ; ) {
    const data = store.value<Uint8Array | number>('SELECT data FROM pieces WHERE id = ?', id);
    if (typeof data !== 'number') return data && decompress(data);
    if (data === triedPack) return undefined;
    const bytes = readPack(store, data)?.get(id);
    // A copy, so that no caller keeps or changes the whole pack.
    if (bytes) return Buffer.from(bytes);
    triedPack = data;
  }
}

/** Pieces with their secrets replaced: what every reader but replay and fork uses. */
export function redactedPieces(store: Store): PieceReader {
  return (id) => {
    const bytes = readPiece(store, id);
    if (!bytes) throw new Error(`Piece ${id} is missing from the store.`);
    return bytes;
  };
}

/** Pieces as they were on the wire. Where the vault lacks one, it gives the redacted piece and calls `onInexact`. */
export function originalPieces(store: Store, onInexact: () => void): PieceReader {
  const keys = loadKeys(store.home);
  const redacted = redactedPieces(store);
  return (id) => {
    const sealed = sealedOriginal(store, id);
    const original = sealed && unseal(keys, sealed);
    if (original) return decompress(original);
    if (sealed !== undefined) onInexact();
    return redacted(id);
  };
}

export function hasOriginal(store: Store, id: number): boolean {
  return store.value('SELECT sealed IS NOT NULL FROM vault WHERE piece_id = ?', id) === 1;
}

export function piecesAfter(store: Store, id: number): number[] {
  return store.column('SELECT id FROM pieces WHERE id > ? ORDER BY id', id);
}

export function sealedOriginal(store: Store, id: number): Piece['sealed'] {
  return store.value<Uint8Array | null>('SELECT sealed FROM vault WHERE piece_id = ?', id);
}

/** Gives pieces new bytes, and leaves none of the old ones in a pack. Call it in a transaction. */
export function replacePieces(store: Store, bytesById: ReadonlyMap<number, Buffer>): void {
  removeFromPacks(store, [...bytesById.keys()]);
  for (const [id, bytes] of bytesById) store.run('UPDATE pieces SET data = ? WHERE id = ?', compress(bytes), id);
}

/** Deletes pieces, also from their packs and the vault. Call it in a transaction. */
export function deletePieces(store: Store, ids: readonly number[]): void {
  removeFromPacks(store, ids);
  for (const id of ids) {
    store.run('DELETE FROM vault WHERE piece_id = ?', id);
    store.run('DELETE FROM pieces WHERE id = ?', id);
  }
}

export function replaceOriginal(store: Store, id: number, sealed: Uint8Array | null): void {
  store.run('UPDATE vault SET sealed = ? WHERE piece_id = ?', sealed, id);
}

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
