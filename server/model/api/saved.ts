import type { RunRow } from './runs.ts';

/** What the single-file viewer holds. */
export interface SavedRun {
  run: RunRow;
  /** What the API would answer, by path. Each list is whole, in one page. */
  answers: Record<string, unknown>;
}
