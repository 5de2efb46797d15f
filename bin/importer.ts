import { constants, setPriority } from 'node:os';
import { nameProcess } from '#server/config/process-name.ts';
import { finishImport } from '#server/transcripts/finish.ts';

nameProcess('herdlens-import');
// Not the lowest: it holds the store's write lock while it waits for a core.
try {
  setPriority(constants.priority.PRIORITY_BELOW_NORMAL);
} catch {
  // It was started with a lower one.
}
void finishImport(JSON.parse(process.argv[2] ?? ''));
