// A pack is some pieces compressed as one: a line of JSON with the id and length of each, and then their bytes.
import { compress, decompress } from './compression.ts';
import type { Store } from './store.ts';

/** Uncompressed pieces by their ids. */
export type PackContents = ReadonlyMap<number, Buffer>;

export interface Pack {
  pieceIds: number[];
  data: Uint8Array;
}

/** The most that a pack's pieces add up to. Twice this would save 3% more, and double the time to read one piece. */
export const PACK_BYTES = 128 * 1024;
const MOST_CACHED = 32;

/** The least recently used first. */
const caches = new WeakMap<Store, Map<number, PackContents>>();

export function encodePack(contents: PackContents): Pack {
  const lengths = Array.from(contents, ([id, bytes]) => [id, bytes.length]);
  const data = compress(Buffer.concat([Buffer.from(`${JSON.stringify(lengths)}\n`), ...contents.values()]));
  return { pieceIds: [...contents.keys()], data };
}

function decodePack(data: Uint8Array): Map<number, Buffer> {
  const bytes = decompress(data);
  let at = bytes.indexOf('\n') + 1;
  const lengths: [number, number][] = JSON.parse(bytes.toString('latin1', 0, at));
  const contents = new Map<number, Buffer>();
  for (const [id, length] of lengths) {
    contents.set(id, bytes.subarray(at, at + length));
    at += length;
  }
  return contents;
}

function loadPack(store: Store, packId: number): Map<number, Buffer> | undefined {
  const data = store.value<Uint8Array>('SELECT data FROM packs WHERE id = ?', packId);
  return data && decodePack(data);
}

/** Undefined once the pack has been replaced or deleted, unless this connection still has it at hand. */
export function readPack(store: Store, packId: number): PackContents | undefined {
  const cache = caches.get(store) ?? new Map<number, PackContents>();
  caches.set(store, cache);
  const contents = cache.get(packId) ?? loadPack(store, packId);
  cache.delete(packId);
  if (contents) cache.set(packId, contents);
  if (cache.size > MOST_CACHED) cache.delete(cache.keys().next().value as number);
  return contents;
}

/** Stores a pack, and points its pieces at it. Call it in a transaction. */
export function putPack(store: Store, { pieceIds, data }: Pack): void {
  const sql = 'INSERT INTO packs (piece_count, data) VALUES (?, ?)';
  const packId = store.run(sql, pieceIds.length, data).lastInsertRowid;
  for (const id of pieceIds) {
    // Not an UPDATE: SQLite merges pages that have become nearly empty only when it deletes a row.
    const hash = store.value<Uint8Array>('DELETE FROM pieces WHERE id = ? RETURNING hash', id) ?? null;
    store.run('INSERT INTO pieces VALUES (?, ?, CAST(? AS INTEGER))', id, hash, packId);
  }
}

function packOf(store: Store, pieceId: number): number | undefined {
  return store.value<number>("SELECT data FROM pieces WHERE id = ? AND typeof(data) = 'integer'", pieceId);
}

/** The pieces of one pack together, and any other piece alone. Work in this order unpacks each pack once. */
export function groupByPack(store: Store, pieceIds: readonly number[]): number[][] {
  const groups = new Map<number, number[]>();
  for (const id of pieceIds) {
    const key = packOf(store, id) ?? -id;
    const group = groups.get(key);
    if (group) group.push(id);
    else groups.set(key, [id]);
  }
  return [...groups.values()];
}

/** Writes these pieces' packs again without them. The same transaction must then delete or replace the pieces. */
export function removeFromPacks(store: Store, pieceIds: readonly number[]): void {
  for (const group of groupByPack(store, pieceIds)) {
    const packId = packOf(store, group[0] as number);
    if (packId === undefined) continue;
    const keepsSome = store.value('SELECT piece_count > ? FROM packs WHERE id = ?', group.length, packId) === 1;
    const kept = keepsSome ? loadPack(store, packId) : undefined;
    store.run('DELETE FROM packs WHERE id = ?', packId);
    for (const id of group) kept?.delete(id);
    if (kept) putPack(store, encodePack(kept));
  }
}

/** What a piece takes up: its own data, or an equal part of its pack. */
export function storedBytes(store: Store, pieceId: number): number {
  const packId = packOf(store, pieceId);
  const bytes =
    packId === undefined
      ? store.value<number>('SELECT length(data) FROM pieces WHERE id = ?', pieceId)
      : store.value<number>('SELECT 1.0 * length(data) / piece_count FROM packs WHERE id = ?', packId);
  return bytes ?? 0;
}
