import { HerdlensError } from '../../../server/model/error.ts';
import { oneLine } from '../../../server/model/format.ts';
import { loadRecording, type Recording } from '../../../server/replay/recording.ts';
import { resolveRun } from '../../../server/store/resolve-run.ts';
import type { Store } from '../../../server/store/store.ts';
import { listAdapters } from '../../agents/adapters.ts';
import { harnessOf } from './harnesses/harnesses.ts';
import type { PerformOptions } from './perform.ts';

/** A recording whose agent we can start. */
export function openRecording(store: Store, { run: reference, cwd }: Pick<PerformOptions, 'run' | 'cwd'>): Recording {
  const recording = loadRecording(store, resolveRun(store, reference, cwd));
  const { run, args } = recording;
  if (run.kind === 'trace' && !listAdapters(store.home).some(({ name }) => name === run.agent)) {
    throw new HerdlensError(
      'unknown-agent',
      `${run.id} was recorded with "${oneLine(run.agent, 40)}", which herdlens cannot start. Declare that adapter in ` +
        `config.toml, or start the agent yourself after \`herdlens attach --for exec --replay ${run.id}\`.`,
    );
  }
  if (harnessOf(recording) || run.kind === 'launch' || args.length > 0) return recording;
  throw new HerdlensError(
    'not-replayable',
    `herdlens did not start the agent of ${run.id}, so it has no command to run. ` +
      `Serve the recording with \`herdlens attach --replay ${run.id}\`, and start the agent yourself.`,
  );
}
