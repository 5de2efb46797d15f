import { HerdlensError } from '#server/model/error.ts';
import { oneLine } from '#server/model/format.ts';
import { asObject, parseJson } from '#server/model/json.ts';
import { RUN_ID } from '#server/model/run.ts';
import { getRun } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';
import { isRunFile, unpackRunFile } from '#src/share/run-file.ts';
import { unpackArchive } from '#src/share/trace/archive.ts';
import { badTrace, MANIFEST } from '#src/share/trace/format.ts';
import { importTrace } from '#src/share/trace/import.ts';
import { chooseRemote, type RemoteOptions } from './remote/choose.ts';

export interface PullOptions extends RemoteOptions {
  cwd: string;
  /** Replaces a stored run with the same id. */
  force?: boolean;
}

export interface Pulled {
  runId: string;
  remote: string;
  bytes: number;
  replaced: boolean;
  truncated: boolean;
  integrity: 'unsealed' | 'verified';
  turns: number;
  turnsWithUsage: number;
  skipped: number;
}

function alreadyHere(runId: string): HerdlensError {
  return new HerdlensError('run-exists', `${runId} is in the store already. Add --force to replace it.`);
}

/** The archive is checked in memory and stored in one commit, so a kill leaves the old run or the new one. */
export async function pull(store: Store, runId: string, options: PullOptions): Promise<Pulled> {
  if (!RUN_ID.test(runId)) {
    throw new HerdlensError(
      'usage',
      `"${oneLine(runId, 80)}" is not a whole run id. Copy one from \`herdlens list --remote\`.`,
    );
  }
  const remote = chooseRemote(store.home, options);
  if (!options.force && getRun(store, runId)) throw alreadyHere(runId);
  // With `truncated`, the gateway says that it kept only a part of the run.
  const { archive, truncated } = await remote.download(runId);
  const files = isRunFile(archive) ? unpackRunFile(archive) : unpackArchive(archive, runId);
  // Otherwise an archive could choose which run `force` replaces.
  const manifest = asObject(parseJson(new TextDecoder().decode(files.get(MANIFEST))));
  if (manifest.run_id !== runId) throw badTrace(`it has no ${MANIFEST} for ${runId}.`);

  const { status, integrity, turns, turnsWithUsage, skipped } = await importTrace(store, files, {
    cwd: options.cwd,
    replace: options.force,
  });
  if (status === 'exists') throw alreadyHere(runId);
  const replaced = status === 'replaced';
  return {
    runId,
    remote: remote.name,
    bytes: archive.length,
    replaced,
    truncated,
    integrity,
    turns,
    turnsWithUsage,
    skipped,
  };
}
