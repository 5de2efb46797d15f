import type { Store } from '../store/store.ts';

/** Makes one half of a turn findable, in place of whatever was indexed for it before. */
export function indexText(store: Store, turnId: number, half: 'input' | 'reply', text: string): void {
  const row = turnId * 2 + (half === 'reply' ? 1 : 0);
  store.run('INSERT OR REPLACE INTO search (rowid, text) VALUES (?, ?)', row, text.replaceAll('\0', ' '));
}

export function unindexTurn(store: Store, turnId: number): void {
  store.run('DELETE FROM search WHERE rowid IN (?, ?)', turnId * 2, turnId * 2 + 1);
}
