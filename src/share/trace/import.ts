import { join } from 'node:path';
import { checkoutOf, projectOf } from '#server/config/project.ts';
import { HerdlensError } from '#server/model/error.ts';
import { formatBytes, oneLine } from '#server/model/format.ts';
import type { RunStart } from '#server/model/run.ts';
import { loadPrices } from '#server/pricing/prices.ts';
import { openPacker } from '#server/recording/open-packer.ts';
import type { Form, Packed, Packer } from '#server/recording/packer.ts';
import { RequestReader } from '#server/recording/worker/requests.ts';
import { deleteSnapshots } from '#server/retention/remove-runs.ts';
import { importTrees } from '#server/snapshots/transfer.ts';
import type { Change, RunFields } from '#server/store/change.ts';
import { deleteRun } from '#server/store/cleanup/delete-run.ts';
import { storeCauses } from '#server/store/events.ts';
import { isRecording } from '#server/store/lock.ts';
import { getRun } from '#server/store/runs.ts';
import { asyncTransaction, type Store } from '#server/store/store.ts';
import { runTotals } from '#server/store/totals.ts';
import { applyChanges, countRedactions } from '#server/store/write/apply.ts';
import { interruptOpenTurns } from '#server/store/write/run.ts';
import { inTemporaryFolder, writeFiles } from './folder.ts';
import { badTrace, SNAPSHOTS, TRACE_LIMITS, type TraceSource, tooLarge } from './format.ts';
import { isKnownType } from './import/other-events.ts';
import { type Manifest, readTrace, type Trace } from './import/read.ts';
import { Timeline } from './import/timeline.ts';
import { ADAPTER_NAMES, ourName } from './names.ts';

export interface ImportOptions {
  /** The run is listed under the project around this folder. */
  cwd: string;
  /** Puts it in the place of a stored run with the same id. */
  replace?: boolean;
}

export interface TraceImport {
  runId: string;
  /** With `exists`, the store had the run already and is unchanged. */
  status: 'imported' | 'replaced' | 'exists';
  /** A trace is `unsealed` when its recorder died before writing a digest. */
  integrity: 'verified' | 'unsealed';
  /** Counts of what was new. */
  runs: number;
  turns: number;
  /** The turns that `list` counts. */
  turnsWithUsage: number;
  /** Lines that could not be read, and events of an unknown type. */
  skipped: number;
}

interface Plan {
  run: RunStart;
  changes: Change[];
  seqs: Timeline['seqs'];
}

function runOf(manifest: Manifest, project: string): RunStart {
  const { adapter, parent_run: parentId } = manifest;
  return {
    id: manifest.run_id,
    kind: 'trace',
    agent: ourName(ADAPTER_NAMES, adapter.id) ?? oneLine(adapter.id, 40),
    project,
    cwd: manifest.cwd,
    args: manifest.argv.slice(1),
    env: manifest.env_allowlisted,
    account: 'default',
    startedAt: manifest.created_at,
    pane: null,
    parent: parentId ? { runId: parentId, seq: manifest.fork_point, model: manifest.fork_model } : null,
  };
}

function endingOf({ manifest, events }: Trace, changes: readonly Change[]): RunFields {
  const exits = changes.flatMap((change) =>
    change.op === 'event' && change.event.kind === 'run.end' ? change.event : [],
  );
  return {
    endedAt: manifest.ended_at ?? events.reduce((latest, { at }) => Math.max(latest, at), manifest.created_at),
    exitCode: manifest.exit_code ?? exits.at(-1)?.exitCode,
  };
}

/** A compact trace can name the same text any number of times, so what counts is how much is new to the store's reader. */
function withLimit(packer: Packer): Packer {
  let bytes = 0;
  return {
    ...packer,
    pack(content: Buffer | string, form: Form): Packed {
      bytes += content.length;
      if (bytes > TRACE_LIMITS.bytes) throw tooLarge(`it holds over ${formatBytes(TRACE_LIMITS.bytes)}`);
      return packer.pack(content, form);
    },
  };
}

/** All the slow work is done here, so that the commit keeps recorders waiting only briefly. */
function planImport(store: Store, trace: Trace, project: string): Plan {
  const packer = withLimit(openPacker(store.home));
  const stated = runOf(trace.manifest, project);
  const run = { ...stated, ...packer.clean({ cwd: stated.cwd, args: stated.args, env: stated.env }) };
  const tools = { agent: run.agent, packer, prices: loadPrices(store.home), requests: new RequestReader(packer) };
  try {
    const { changes, seqs, title } = new Timeline(tools, trace.events);
    const start: Change = { op: 'run', run, args: packer.pack(JSON.stringify(stated.args), 'json').piece };
    const end: Change = { op: 'run-fields', fields: { ...endingOf(trace, changes), title } };
    return { run, seqs, changes: [start, ...changes, end, { op: 'redacted', rules: packer.takeFindings() }] };
  } catch (error) {
    throw error instanceof RangeError ? badTrace('an event nests too deep, or holds too much, to be read.') : error;
  }
}

async function importSnapshots(store: Store, { run, changes }: Plan, files: TraceSource): Promise<void> {
  const objects = [...files].filter(([path]) => path.startsWith(`${SNAPSHOTS}/objects/`));
  const trees = changes.flatMap((change) =>
    change.op === 'event' && change.event.kind === 'fs.snapshot' ? change.event.tree : [],
  );
  if (objects.length === 0 || trees.length === 0) return;
  await inTemporaryFolder(store.home, (folder) => {
    writeFiles(folder, objects);
    return importTrees(store.home, { id: run.id, project: projectOf(run.project) }, join(folder, SNAPSHOTS), trees);
  });
}

function writeRun(store: Store, { manifest, events }: Trace, { run, changes, seqs }: Plan): void {
  applyChanges(store, run.id, changes);
  interruptOpenTurns(store, run.id);
  for (const event of events) {
    const seq = seqs.get(event.seq) ?? 0;
    const causes = event.causes.flatMap((cause) => seqs.get(cause) ?? []).filter((cause) => cause < seq);
    if (causes.length > 0) storeCauses(store, run.id, seq, causes);
  }

  for (const [rule, count] of Object.entries(manifest.redaction?.rules_fired ?? {}))
    countRedactions(store, run.id, [rule], count);
}

/** Verifies somebody's trace and stores it as a run of the kind `trace`: all of it, or nothing. */
export async function importTrace(store: Store, files: TraceSource, options: ImportOptions): Promise<TraceImport> {
  const trace = readTrace(files);
  const runId = trace.manifest.run_id;
  const known = getRun(store, runId);
  const integrity = trace.manifest.integrity ? 'verified' : 'unsealed';
  if (known && !options.replace)
    return { runId, status: 'exists', integrity, runs: 0, turns: 0, turnsWithUsage: 0, skipped: 0 };
  if (isRecording(store.home, runId)) {
    throw new HerdlensError('run-live', `${runId} is still being recorded here, so it was not replaced.`);
  }

  const plan = planImport(store, trace, known?.checkout ?? checkoutOf(options.cwd));
  await importSnapshots(store, plan, files);
  await asyncTransaction(store, async () => {
    await deleteRun(store, runId);
    writeRun(store, trace, plan);
  }).catch(async (error) => {
    if (!known) await deleteSnapshots(store.home, [runId]);
    throw error;
  });
  return {
    runId,
    status: known ? 'replaced' : 'imported',
    integrity,
    runs: 1,
    turns: plan.changes.filter((change) => change.op === 'turn-start' && change.turn.lane.kind !== 'probe').length,
    turnsWithUsage: runTotals(store, runId).turns,
    skipped: trace.unreadable + trace.events.filter(({ type }) => !isKnownType(type)).length,
  };
}
