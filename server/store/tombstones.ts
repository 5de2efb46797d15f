import type { Store } from './store.ts';

export type TombstoneKind = 'run' | 'session';

export function bury(store: Store, kind: TombstoneKind, value: string): void {
  store.run('INSERT OR IGNORE INTO tombstones VALUES (?, ?)', kind, value);
}

export function isBuried(store: Store, kind: TombstoneKind, value: string): boolean {
  return store.value('SELECT 1 FROM tombstones WHERE kind = ? AND value = ?', kind, value) !== undefined;
}
