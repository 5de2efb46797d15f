import * as z from 'zod';
import { configSection } from '#server/config/config.ts';

export const MEBIBYTE = 1024 * 1024;

const schema = z.strictObject({
  enabled: z.boolean().default(true).describe('Take snapshots while an agent is recorded.'),
  all_panes: z.boolean().default(false).describe('In Herdr, take them for agents that are not recorded too.'),
  max_files: z
    .int()
    .positive()
    .default(100_000)
    .describe("More new files than this at once turn a run's snapshots off."),
  max_file_mb: z.number().positive().default(20).describe('A file with more megabytes than this is left out.'),
  max_folder_mb: z
    .number()
    .positive()
    .default(1024)
    .describe("More new megabytes than this at once turn a run's snapshots off."),
  max_store_mb: z
    .number()
    .positive()
    .default(2048)
    .describe("The megabytes that one project's snapshots may take. Past that, the oldest ended runs lose theirs."),
  max_total_mb: z
    .number()
    .positive()
    .default(5120)
    .describe('The megabytes that the snapshots of all projects may take together.'),
});

export type SnapshotSettings = z.infer<typeof schema>;

export const snapshotSettings = configSection(
  'snapshots',
  schema.describe("Copies of a project's files, which `diff`, `undo`, `replay` and `fork` need."),
  { enabled: false },
);
