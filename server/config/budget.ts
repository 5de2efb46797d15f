import * as z from 'zod';
import { configSection } from './config.ts';

const budget = z.strictObject({
  run_usd: z.number().positive().optional().describe('The most dollars that one run should spend.'),
  day_usd: z
    .number()
    .positive()
    .optional()
    .describe('The most dollars that all agents together should spend from local midnight on.'),
  warn_percent: z.number().positive().max(100).default(80).describe('Warn when this much of a budget is spent.'),
  hard_stop: z
    .boolean()
    .default(false)
    .describe(
      'Refuse the model calls of a recorded agent once a budget is spent. It applies to agents that are launched afterwards.',
    ),
});

export type Budget = z.infer<typeof budget>;

/** A mistake in `hard_stop` leaves the stop on. */
export const readBudget = configSection('budget', budget.describe('Limits on what your agents spend.'), {
  hard_stop: true,
});
