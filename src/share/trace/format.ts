// The orca-trace v0 format. Its schemas are closed, so whatever herdlens adds goes inside `attrs`.
import { createHash } from 'node:crypto';
import { HerdlensError } from '#server/model/error.ts';
import { formatBytes, formatCount, oneLine } from '#server/model/format.ts';
import type { JsonObject } from '#server/model/json.ts';

/** A trace's files, by their path within its folder. */
export type TraceFiles = Map<string, Uint8Array>;

export type AddFile = (path: string, bytes: Uint8Array) => void;

/** A file that is read from the disk each time that it is needed. */
export interface UnreadFile {
  length: number;
  read(): Uint8Array;
}

/** The files of a trace that is being read. Each request in it is whole, so together they can outgrow the memory. */
export type TraceSource = ReadonlyMap<string, Uint8Array | UnreadFile>;

export interface TraceEvent {
  seq: number;
  at: number;
  turn: number;
  type: string;
  causes: number[];
  attrs: JsonObject;
  /** Wire bodies and tool output are text, whether inline or in a blob. */
  payload(): string | undefined;
  /** The same in UTF-8, for a body that is too large to be worth decoding. */
  payloadBytes(): Buffer | undefined;
}

export const MANIFEST = 'manifest.json';
export const EVENTS = 'events.jsonl';
export const REDACTIONS = 'redactions.json';
export const SNAPSHOTS = 'fs';

export const TRACE_LIMITS = { bytes: 2 * 1024 ** 3, fileBytes: 256 * 1024 ** 2, files: 200_000, events: 500_000 };

/** Marks a body that is not UTF-8. */
export const BASE64_PREFIX = 'orca-base64:';

const LONGEST_PATH = 512;

export function bytesOf(file: Uint8Array | UnreadFile): Uint8Array {
  return 'read' in file ? file.read() : file;
}

export function sha256(bytes: Uint8Array): string {
  return createHash('sha256').update(bytes).digest('hex');
}

export function blobPath(digest: string): string {
  return `blobs/${digest.slice(0, 2)}/${digest}`;
}

export function badTrace(cause: string): HerdlensError {
  return new HerdlensError('bad-trace', `The run was refused, and nothing was stored: ${cause}`);
}

export function tooLarge(cause: string): HerdlensError {
  return new HerdlensError('too-large', `The run is too large, so nothing was written: ${cause}.`);
}

export function assertInside(path: string): void {
  const leaves = path.split('/').some((part) => part === '' || part === '.' || part === '..');
  if (leaves || path.length > LONGEST_PATH || /^[a-z]:|[\\\p{Cc}]/iu.test(path)) {
    throw badTrace(`"${oneLine(path, 80)}" is not a path inside it.`);
  }
}

/** Gives a function to be told of each file before it is read or made, which throws at the first one too many. */
export function sizeGuard(): (path: string, bytes: number) => void {
  const sum = { bytes: 0, files: 0 };
  return (path, bytes) => {
    sum.bytes += bytes;
    if (bytes > TRACE_LIMITS.fileBytes) {
      throw tooLarge(
        `${oneLine(path, 100)} is ${formatBytes(bytes)}, and the most is ${formatBytes(TRACE_LIMITS.fileBytes)}`,
      );
    }
    if (sum.bytes > TRACE_LIMITS.bytes) throw tooLarge(`it holds over ${formatBytes(TRACE_LIMITS.bytes)}`);
    if (++sum.files > TRACE_LIMITS.files) throw tooLarge(`it has over ${formatCount(TRACE_LIMITS.files)} files`);
  };
}

export function traceBytes(files: TraceFiles): number {
  return [...files.values()].reduce((sum, { length }) => sum + length, 0);
}
