import { plural } from '../format.ts';
import { type Describers, joinFacts } from './core.ts';

export type FileEvent =
  /** `trusted` when it finished before the agent could act on the next answer. */
  | { kind: 'fs.snapshot'; tree: string; changes: number; trusted: boolean }
  | {
      kind: 'fs.change';
      path: string;
      status: 'added' | 'modified' | 'deleted' | 'renamed';
      /** Null for a binary file. */
      insertions: number | null;
      deletions: number | null;
      /** Another run was live in the folder, so this one may not have made the change. */
      shared: boolean;
    };

export const FILE_EVENTS: Describers<FileEvent> = {
  'fs.snapshot': ({ tree, changes }) => ({ label: tree.slice(0, 8), detail: plural(changes, 'change') }),
  'fs.change': ({ path, status, insertions, deletions, shared }) => ({
    label: status,
    detail: joinFacts(path, insertions !== null && `+${insertions} −${deletions}`, shared && 'shared folder'),
  }),
};
