import { HerdlensError } from '#server/model/error.ts';
import { plural } from '#server/model/format.ts';
import { asString } from '#server/model/json.ts';
import type { Run } from '#server/model/run.ts';
import { snapshotTexts } from '#server/snapshots/search.ts';
import { snapshotStoreOf } from '#server/snapshots/snapshot-store.ts';
import type { Store } from '#server/store/store.ts';
import { packRunFile } from '#src/share/run-file.ts';
import { packArchive } from '#src/share/trace/archive.ts';
import { exportTrace } from '#src/share/trace/export.ts';
import { SNAPSHOTS, type TraceEvent } from '#src/share/trace/format.ts';
import { readTrace } from '#src/share/trace/import/read.ts';
import { chooseRemote, type RemoteOptions } from './remote/choose.ts';
import type { Listed } from './remote/remote.ts';
import { type Finding, scanTrace } from './scan.ts';

export interface Packed {
  runId: string;
  remote: string;
  files: number;
  bytes: number;
  /** Whether it holds snapshots. */
  fs: boolean;
  /** What the scan found, and `force` let through. */
  secrets: Finding[];
}

export interface PushOptions extends RemoteOptions {
  fs?: boolean;
  /** Sends it whatever the secret scan finds. */
  force?: boolean;
  /** Told what is about to be sent. */
  onPacked?(packed: Packed): void;
}

export interface Pushed extends Packed {
  replaced: boolean;
}

const LAYERS = ['model', 'fs', 'shell', 'mcp', 'net'];

function listingOf(run: Run, events: readonly TraceEvent[], { fs, bytes }: Packed): Listed {
  const ofType = (wanted: string): TraceEvent[] => events.filter(({ type }) => type === wanted);
  const answers = ofType('model.response');
  const has = (layer: string): boolean =>
    layer === 'fs' ? fs : events.some(({ type }) => type.startsWith(`${layer}.`));
  return {
    run_key: run.id,
    source: 'upload',
    started_at: run.startedAt / 1000,
    client_app: run.agent,
    turns: answers.length,
    tool_calls: ofType('tool.call').length,
    models: [...new Set(answers.flatMap(({ attrs }) => asString(attrs.model) ?? []))],
    layers: LAYERS.filter(has),
    outcome: run.exitCode === null ? (asString(answers.at(-1)?.attrs.stop_reason) ?? null) : `exit ${run.exitCode}`,
    bytes,
  };
}

function holdsSecrets(runId: string, secrets: readonly Finding[]): HerdlensError {
  const lines = [
    `${runId} seems to hold secrets, so nothing was sent:`,
    ...secrets.map(({ rule, where, count }) => `  ${rule} in ${plural(count, 'place')}, first in ${where}`),
    `Remove them with \`herdlens scrub ${runId} --match TEXT\`, leave out --fs if one is in a file, or add --force to send them.`,
  ];
  return new HerdlensError('secrets-found', lines.join('\n'));
}

export async function push(store: Store, run: Run, options: PushOptions): Promise<Pushed> {
  const { env, force = false } = options;
  const remote = chooseRemote(store.home, options);
  const compact = remote.format === 'herdlens';
  const files = await exportTrace(store, run, { fs: options.fs, compact });
  const trace = readTrace(files);
  const fs = [...files.keys()].some((path) => path.startsWith(`${SNAPSHOTS}/`));
  const secrets = await scanTrace(trace, fs ? snapshotTexts(snapshotStoreOf(store.home, run), run.id) : [], env);
  if (secrets.length > 0 && !force) throw holdsSecrets(run.id, secrets);

  const archive = compact ? packRunFile(files) : packArchive(run.id, files);
  const packed = {
    runId: run.id,
    remote: remote.name,
    files: compact ? 1 : files.size,
    bytes: archive.length,
    fs,
    secrets,
  };
  options.onPacked?.(packed);
  return { ...packed, ...(await remote.upload(listingOf(run, trace.events, packed), archive, force)) };
}
