import * as z from 'zod';
import { configSection } from '#server/config/config.ts';

const MILLISECONDS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const BYTES = { k: 2 ** 10, m: 2 ** 20, g: 2 ** 30, t: 2 ** 40 };

function amount(pattern: RegExp, units: Record<string, number>, remedy: string): z.ZodType<number, string> {
  return z
    .string(remedy)
    .trim()
    .toLowerCase()
    .regex(pattern, remedy)
    .transform((text) => Number.parseFloat(text) * Number(units[pattern.exec(text)?.[1] ?? '']));
}

export const age = amount(/^\d+(?:\.\d+)? ?([smhdw])$/, MILLISECONDS, 'Write an age like "12h", "30d" or "8w".');
export const size = amount(/^\d+(?:\.\d+)? ?([kmgt])(?:i?b)?$/, BYTES, 'Write a size like "500MB" or "2GB".');

export const retentionSettings = configSection(
  'retention',
  z
    .strictObject({
      older_than: age
        .optional()
        .describe('Drop those of runs that were last active longer ago than this, such as `"30d"`.'),
      max_size: size
        .optional()
        .describe('Drop those of the oldest runs until the store fits in this size, such as `"2GB"`.'),
    })
    .describe('When old runs lose their bodies and snapshots. Their usage and cost are always kept.'),
);
