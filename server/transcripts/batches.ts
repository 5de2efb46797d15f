// Reads transcripts into batches that are ready to store. It needs no store, so any thread can do it.
import { basename } from 'node:path';
import { agentById } from '#server/agents/registry.ts';
import {
  type Bookmark,
  FILE_START,
  type Format,
  type Found,
  markOf,
  type Position,
} from '#server/agents/transcript/format.ts';
import type { Home } from '#server/config/home.ts';
import { promptTokens } from '#server/model/cost.ts';
import { codeOf, messageOf } from '#server/model/error.ts';
import { loadPrices } from '#server/pricing/prices.ts';
import { openPacker } from '#server/recording/open-packer.ts';
import type { Cursor, SkippedLine } from '#server/store/transcripts/cursors.ts';
import { hashMark } from '#server/store/transcripts/marks.ts';
import { QUIET_MS } from './files.ts';
import type { Job } from './jobs.ts';
import { type Prepared, prepareAll, type Services } from './prepare.ts';
import { HALF_WRITTEN, openRecords, type Records } from './records.ts';

/** What was found and how far we got are stored in one commit, so an import can be killed at any moment. */
export interface Batch {
  findings: Prepared[];
  /** It covers the lines after the first of these, and up to the second. */
  lines: [number, number];
  skipped: SkippedLine[];
  fingerprint: string;
  cursor: Cursor;
  /** In a job's first batch: the mark of the turn that held the transcript's unanswered end. */
  abandonedMark?: number;
  notes: Format['notes'];
  isLast: boolean;
  /** The transcript could not be read just now. */
  isPostponed: boolean;
}

/** Ends a job in place of its last batch. `reason` is null for a file that the agent has deleted. */
export interface Failure {
  reason: string | null;
  isLast: true;
}

export type ReadJob = (job: Job) => Generator<Batch | Failure>;

const BATCH_FINDINGS = 200;
const BATCH_BYTES = 2 * 1024 * 1024;
const MAX_TOKENS = 1e10;
const NO_TURNS = 'No prompt or answer was found in this file, and this line is in a form that herdlens does not know.';

function hasImpossibleUsage(found: Found): boolean {
  return (
    found.kind === 'turn' &&
    found.usage !== null &&
    promptTokens(found.usage) + found.usage.output + found.usage.reasoning > MAX_TOKENS
  );
}

/** A transcript that was replaced or cut, and not just added to, is read from its start. */
function resumePoint({ cursor, transcript: { size, modifiedAt, session } }: Job, records: Records): Bookmark {
  // In a database, the last records change all the time while their number stays the same.
  if (!cursor || (!session && cursor.size === size && cursor.modifiedAt !== modifiedAt)) return FILE_START;
  const bookmark: Bookmark = JSON.parse(cursor.bookmark);
  return cursor.fingerprint === records.fingerprint(cursor.size, bookmark) ? bookmark : FILE_START;
}

function* batchesOf(services: Services, format: Format, job: Job, records: Records): Generator<Batch> {
  const { folder, path, size, modifiedAt } = job.transcript;
  const from = resumePoint(job, records);
  const abandonedMark = markOf('abandoned', format.sessionOf(path), basename(path, '.zst'));
  const found: Found[] = [];
  const skipped: SkippedLine[] = [];
  const start = { offset: from.offset, line: from.line };
  let [saved, reached] = [start, start];
  let lacksTurns = from.offset === 0 && !format.isLog?.(basename(path));
  let firstUnknownLine: number | undefined;
  let revisitAt = records.retryAt ?? null;

  function emit(finding: Found): void {
    if (finding.kind === 'turn') lacksTurns = false;
    if (hasImpossibleUsage(finding)) skip(reached.line, 'The turn that ends here has an impossible token count.');
    else found.push(finding);
  }

  function skip(line: number, reason: string): void {
    if (skipped.at(-1)?.line !== line) skipped.push({ path, line, reason });
  }

  const wantsText = job.pass === 'whole';
  const reader = format.open({ path, configDir: folder.dir, modifiedAt, from, wantsText, emit });

  function batchUpTo({ offset, line }: Position, isLast: boolean): Batch {
    // A file with no turn yet is judged again, as a whole, when it grows.
    const bookmark = lacksTurns ? FILE_START : reader.bookmark();
    return {
      findings: prepareAll(services, job, found.splice(0)),
      lines: [saved.line, line],
      skipped: skipped.splice(0),
      fingerprint: records.fingerprint(offset, bookmark),
      cursor: { size: offset, modifiedAt, revisitAt: isLast ? revisitAt : null, bookmark },
      abandonedMark: saved === start ? hashMark(abandonedMark) : undefined,
      notes: format.notes,
      isLast,
      isPostponed: records.retryAt !== undefined,
    };
  }

  for (const { offset, line, end, value } of records.from(from, wantsText ? undefined : format.skimming)) {
    if (found.length + skipped.length >= BATCH_FINDINGS || offset - saved.offset >= BATCH_BYTES) {
      yield batchUpTo(reached, false);
      saved = reached;
    }
    reached = { offset: end, line: line + 1 };
    const parsed = typeof value === 'object' ? (format.problemIn?.(value) ?? value) : value;
    if (parsed === HALF_WRITTEN && Date.now() < modifiedAt + QUIET_MS) revisitAt = modifiedAt + QUIET_MS;
    else if (typeof parsed === 'string') skip(reached.line, parsed);
    else if (parsed) {
      if (lacksTurns && !format.isBookkeeping?.(parsed)) firstUnknownLine ??= reached.line;
      reader.read(parsed, { offset, line });
    }
  }
  const abandoned = reader.finish();
  if (abandoned && Date.now() < abandoned.endedAt + QUIET_MS) revisitAt = abandoned.endedAt + QUIET_MS;
  else if (abandoned) found.push({ ...abandoned, marks: [abandonedMark] });
  if (lacksTurns && !abandoned && firstUnknownLine !== undefined) skip(firstUnknownLine, NO_TURNS);
  yield batchUpTo({ offset: size, line: Number.MAX_SAFE_INTEGER }, true);
}

/** Loads what these jobs need. Both passes use the same reader, so they cannot count differently. */
export async function jobReader(home: Home, jobs: readonly Job[]): Promise<ReadJob> {
  const services = { packer: openPacker(home), prices: loadPrices(home) };
  const formats = new Map<string, Format | undefined>();
  for (const agent of new Set(jobs.map(({ transcript }) => transcript.folder.agent)))
    formats.set(agent, await agentById(agent)?.transcripts?.());

  return function* (job) {
    let records: Records | undefined;
    try {
      const { agent } = job.transcript.folder;
      const format = formats.get(agent);
      if (!format) throw new Error(`this herdlens does not read the transcripts of ${agent}`);
      records = openRecords(home, format.storage, job.transcript);
      yield* batchesOf(services, format, job, records);
    } catch (error) {
      yield { reason: codeOf(error) === 'ENOENT' ? null : messageOf(error), isLast: true };
    } finally {
      records?.close?.();
    }
  };
}
