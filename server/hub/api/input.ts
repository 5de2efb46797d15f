import * as z from 'zod';
import type { Page } from '#server/model/api/runs.ts';
import { HerdlensError } from '#server/model/error.ts';
import type { Run } from '#server/model/run.ts';
import type { Turn } from '#server/model/turn.ts';
import { getRun } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';
import { getTurn } from '#server/store/turns.ts';

export const wholeNumber = z
  .string()
  .regex(/^\d{1,15}$/, 'must be a whole number')
  .transform(Number);

export const Limit = wholeNumber.pipe(z.int().min(1).max(1000)).default(100);

export const Paging = z.object({ after: wholeNumber.optional(), limit: Limit });
export type Paging = z.infer<typeof Paging>;

export const Show = z.enum(['all', 'recent', 'live', 'starred']).default('all');

export const Days = wholeNumber.pipe(z.int().min(1).max(366));

export function checked<Value>(schema: z.ZodType<Value>, given: unknown): Value {
  const { success, data, error } = schema.safeParse(given);
  if (success) return data;
  const faults = error.issues.map(({ path, message }) => [...path, message].join(': '));
  throw new HerdlensError('bad-request', `${faults.join('; ')}.`);
}

/** A page of a list that is already in memory. */
export function slicePage<Item>(all: Item[], { after = 0, limit }: Paging): Page<Item> {
  return { items: all.slice(after, after + limit), next: after + limit < all.length ? String(after + limit) : null };
}

export function requireRun(store: Store, id: string): Run {
  const run = getRun(store, id);
  if (run) return run;
  throw new HerdlensError('no-such-run', 'There is no such run. It may have been removed.');
}

export function requireTurn(store: Store, id: string): Turn {
  const turn = getTurn(store, checked(wholeNumber, id));
  if (turn) return turn;
  throw new HerdlensError('no-such-turn', 'There is no such turn. It may have been removed.');
}
