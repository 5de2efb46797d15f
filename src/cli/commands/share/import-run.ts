import { setFlagsFromString } from 'node:v8';
import { findHome } from '#server/config/home.ts';
import { formatTurns, plural } from '#server/model/format.ts';
import { withStore } from '#server/store/with-store.ts';
import { openSharedRun } from '#src/share/open-run.ts';
import { importTrace, type TraceImport } from '#src/share/trace/import.ts';
import { type CommonFlags, report } from '#src/terminal/output.ts';

function render({ runId, status, integrity, turns, turnsWithUsage, skipped }: TraceImport): string[] {
  if (status === 'exists') return [`${runId} is in the store already. Add --force to replace it.`];
  return [
    `Imported ${runId}, with ${formatTurns(turnsWithUsage, turns)}. See it with \`herdlens show ${runId}\`.`,
    ...(integrity === 'unsealed'
      ? ['It has no digest, as when its recorder is killed, so it could not be verified.']
      : []),
    ...(skipped > 0 ? [`Skipped ${plural(skipped, 'line')}: cut off, damaged, or of an unknown type.`] : []),
  ];
}

/** False, with nothing done, for a path that holds no shared run. */
export async function importSharedRun(path: string, flags: CommonFlags & { force?: boolean }): Promise<boolean> {
  const files = openSharedRun(path);
  if (!files) return false;
  // A long run's requests are megabytes each, and a small young generation frees them sooner.
  setFlagsFromString('--semi-space-growth-factor=1');
  const options = { cwd: process.cwd(), replace: flags.force };
  report(flags, await withStore(findHome(), (store) => importTrace(store, files, options)), render);
  return true;
}
