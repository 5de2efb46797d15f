import { join } from 'node:path';
import { FOLDER_VARIABLES, partsOf } from '#server/agents/registry.ts';
import { version } from '#server/config/home.ts';
import type { JsonObject } from '#server/model/json.ts';
import type { Run } from '#server/model/run.ts';
import { filesOf } from '#server/snapshots/checkpoints.ts';
import { exportTrees } from '#server/snapshots/transfer.ts';
import { redactionCounts } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';
import { logLines } from './export/log.ts';
import { inTemporaryFolder, listFiles } from './folder.ts';
import {
  type AddFile,
  blobPath,
  bytesOf,
  EVENTS,
  MANIFEST,
  REDACTIONS,
  SNAPSHOTS,
  sha256,
  sizeGuard,
  type TraceFiles,
} from './format.ts';
import { toJsonString } from './json-string.ts';
import { ADAPTER_NAMES } from './names.ts';
import { TEXTS, TextWriter } from './texts.ts';

const SCHEMA_VERSION = '0.3.0';
const POLICY_VERSION = 1;
/** The folders are there for a replay, which maps the paths that the model was told of. */
const SHARED_ENV = [
  ...['TERM', 'LANG', 'LC_ALL', 'TZ', 'SHELL', 'HOME', 'LINKED_CWD'],
  ...FOLDER_VARIABLES,
  ...partsOf('variables').flatMap(({ shared }) => shared ?? []),
];

const MOST_INLINE_BYTES = 4096;

export interface TraceOptions {
  /** Adds the run's snapshots, which are not redacted. */
  fs?: boolean;
  /** Keeps all payloads in one file without their repeats, which only herdlens can read. */
  compact?: boolean;
}

function inlineOrBlob(text: Buffer, addFile: AddFile): unknown {
  const json = toJsonString(text);
  if (json.length <= MOST_INLINE_BYTES) return text.toString();
  const digest = sha256(json);
  addFile(blobPath(digest), json);
  return { $blob: `sha256:${digest}`, bytes: json.length, media_type: 'application/json' };
}

function jsonFile(value: unknown): Buffer {
  return Buffer.from(`${JSON.stringify(value, null, 2)}\n`);
}

function describeRun(store: Store, run: Run): JsonObject {
  const head = filesOf(store, run)?.head;
  return {
    schema_version: SCHEMA_VERSION,
    run_id: run.id,
    created_at: new Date(run.startedAt).toISOString(),
    ended_at: run.endedAt === null ? undefined : new Date(run.endedAt).toISOString(),
    orca_version: `herdlens ${version()}`,
    adapter: { id: ADAPTER_NAMES.get(run.agent) ?? run.agent },
    argv: [run.agent, ...run.args],
    cwd: run.cwd,
    env_allowlisted: Object.fromEntries(Object.entries(run.env).filter(([name]) => SHARED_ENV.includes(name))),
    git: head ? { head: head.commit, branch: head.branch ?? undefined } : undefined,
    parent_run: run.parent?.runId,
    fork_point: run.parent?.seq ?? undefined,
    fork_model: run.parent?.model ?? undefined,
    exit_code: run.exitCode ?? undefined,
  };
}

function addSnapshots(store: Store, run: Run, addFile: AddFile): Promise<void> {
  return inTemporaryFolder(store.home, async (folder) => {
    await exportTrees(store, run, join(folder, SNAPSHOTS));
    for (const [path, file] of listFiles(folder, [SNAPSHOTS])) addFile(path, bytesOf(file));
  });
}

/** Gives a run to `write` as the files of an orca-trace, one at a time, and returns their size in bytes. */
export async function streamTrace(
  store: Store,
  run: Run,
  write: AddFile,
  { fs, compact }: TraceOptions = {},
): Promise<number> {
  const written = new Set<string>();
  const guard = sizeGuard();
  let total = 0;
  const addFile: AddFile = (path, bytes) => {
    if (written.has(path)) return;
    guard(path, bytes.length);
    write(path, bytes);
    written.add(path);
    total += bytes.length;
  };

  const texts = compact ? new TextWriter() : undefined;
  const lines = logLines(store, run, (payload) => texts?.add(payload) ?? inlineOrBlob(payload, addFile));
  const blobs = written.size;
  if (texts) addFile(TEXTS, texts.file());
  const log = Buffer.concat(lines.map((line) => Buffer.from(line)));
  const fired = redactionCounts(store, run.id);
  const records = Object.entries(fired).map(([rule, count]) => ({ rule, identifier: `run:${run.id}`, count }));
  const seal = {
    counts: { events: lines.length, blobs },
    redaction: { policy_version: POLICY_VERSION, rules_fired: fired },
    integrity: { events_sha256: sha256(log), blob_count: blobs },
  };
  addFile(EVENTS, log);
  addFile(MANIFEST, jsonFile({ ...describeRun(store, run), ...seal }));
  addFile(REDACTIONS, jsonFile({ policy_version: POLICY_VERSION, records }));
  if (fs) await addSnapshots(store, run, addFile);
  return total;
}

/** The same files in memory, in the order of their paths. */
export async function exportTrace(store: Store, run: Run, options: TraceOptions = {}): Promise<TraceFiles> {
  const files: TraceFiles = new Map();
  await streamTrace(store, run, (path, bytes) => files.set(path, bytes), options);
  return new Map([...files].sort(([a], [b]) => (a < b ? -1 : 1)));
}
