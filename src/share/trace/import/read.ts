// Checks a trace's files, and reads its manifest and events.
import * as z from 'zod';
import { formatCount, oneLine } from '#server/model/format.ts';
import { asObject, asString, isObject, parseJson } from '#server/model/json.ts';
import { RUN_ID } from '#server/model/run.ts';
import {
  assertInside,
  badTrace,
  blobPath,
  bytesOf,
  EVENTS,
  MANIFEST,
  sha256,
  sizeGuard,
  TRACE_LIMITS,
  type TraceEvent,
  type TraceSource,
  type UnreadFile,
} from '../format.ts';
import { fromJsonString } from '../json-string.ts';
import { TEXTS, textReader } from '../texts.ts';
import { count, ifValid, orNull, time } from './lenient-schemas.ts';

const DIGEST = /^[0-9a-f]{64}$/;

const manifestSchema = z.object({
  schema_version: z.string(),
  run_id: z.string().regex(RUN_ID),
  created_at: time,
  ended_at: orNull(time),
  adapter: z.object({ id: z.string() }),
  argv: z.array(z.string()),
  cwd: z.string(),
  env_allowlisted: z.record(z.string(), z.string()).catch({}),
  redaction: ifValid(z.object({ rules_fired: z.record(z.string().regex(/^[\w-]{1,64}$/), count) })),
  parent_run: z.string().regex(RUN_ID).optional(),
  fork_point: orNull(count),
  fork_model: orNull(z.string()),
  exit_code: orNull(z.int32()),
  integrity: z.object({ events_sha256: z.string().regex(DIGEST) }).optional(),
});

const lineSchema = z.object({
  seq: count,
  ts: ifValid(time),
  mono_us: z.number().min(0).max(1e15).catch(0),
  turn: count.catch(0),
  type: z.string(),
  causes: z.array(count).catch([]),
  attrs: z.unknown().optional(),
  payload: z.unknown().optional(),
});

export type Manifest = z.infer<typeof manifestSchema>;

export interface Trace {
  manifest: Manifest;
  events: TraceEvent[];
  /** How many lines are not events, such as a last one that was cut off. */
  unreadable: number;
}

function decode(file: Uint8Array | UnreadFile): string {
  return new TextDecoder().decode(bytesOf(file));
}

function required(files: TraceSource, path: string): Uint8Array | UnreadFile {
  const file = files.get(path);
  if (file) return file;
  throw badTrace(`it has no ${path}. Ask its sender for the whole folder.`);
}

function readManifest(files: TraceSource): Manifest {
  const json = parseJson(decode(required(files, MANIFEST)));
  if (json === undefined) throw badTrace(`${MANIFEST} is not JSON in UTF-8.`);
  const { data, error } = manifestSchema.safeParse(json);
  if (!data) throw badTrace(`${MANIFEST} lacks a valid ${error.issues[0]?.path.join('.') || 'object'}.`);
  if (/^v?0(\.|$)/.test(data.schema_version)) return data;
  throw badTrace(
    `its format is version ${oneLine(data.schema_version, 20)}, and this herdlens reads 0.x. Update herdlens.`,
  );
}

function changed(path: string): Error {
  return badTrace(
    `${path} does not match its digest, so it has been changed or cut short. ` +
      'Get a fresh copy, by a way that leaves its encoding and line endings alone.',
  );
}

function checkFiles(files: TraceSource): void {
  const guard = sizeGuard();
  for (const [path, { length }] of files) {
    assertInside(path);
    guard(path, length);
  }
  for (const [path, file] of files) {
    const name = path.slice(path.lastIndexOf('/') + 1);
    if (DIGEST.test(name) && path === blobPath(name) && sha256(bytesOf(file)) !== name) throw changed(path);
  }
}

/** A blob counts against the size limit each time that it is named, since each time it is read. */
function payloadReader(files: TraceSource): (payload: unknown) => TraceEvent['payloadBytes'] {
  const guard = sizeGuard();
  const texts = files.get(TEXTS);
  const readText = texts && textReader(bytesOf(texts));
  return (payload) => {
    if (payload === undefined || payload === null) return () => undefined;
    if (readText && isObject(payload) && '$ranges' in payload) return readText(payload.$ranges);
    if (!isObject(payload) || !('$blob' in payload))
      return () => Buffer.from(asString(payload) ?? JSON.stringify(payload));
    const digest = /^sha256:([0-9a-f]{64})$/.exec(asString(payload.$blob) ?? '')?.[1];
    if (!digest) throw badTrace(`"${oneLine(asString(payload.$blob) ?? '', 80)}" is not the name of a blob inside it.`);
    const blob = required(files, blobPath(digest));
    guard(blobPath(digest), blob.length);
    const isJson = (asString(payload.media_type) ?? 'json').includes('json');
    return () => {
      const { buffer, byteOffset, length } = bytesOf(blob);
      const content = Buffer.from(buffer, byteOffset, length);
      return (isJson ? fromJsonString(content) : undefined) ?? content;
    };
  };
}

export function readTrace(files: TraceSource): Trace {
  checkFiles(files);
  const manifest = readManifest(files);
  const log = bytesOf(required(files, EVENTS));
  if (manifest.integrity && manifest.integrity.events_sha256 !== sha256(log)) throw changed(EVENTS);
  const allLines = decode(log).split('\n', TRACE_LIMITS.events + 1);
  if (allLines.length > TRACE_LIMITS.events) throw badTrace(`it has over ${formatCount(TRACE_LIMITS.events)} events.`);

  const payloadOf = payloadReader(files);
  const lines = allLines.filter((line) => line.trim() !== '');
  const events = lines
    .flatMap((line) => lineSchema.safeParse(parseJson(line)).data ?? [])
    .map(({ ts, mono_us, attrs, payload, ...envelope }) => {
      const payloadBytes = payloadOf(payload);
      const at = ts ?? manifest.created_at + Math.round(mono_us / 1000);
      return { ...envelope, at, attrs: asObject(attrs), payloadBytes, payload: () => payloadBytes()?.toString() };
    });
  if (events.length === 0) throw badTrace(`${EVENTS} holds no event that can be read as JSON in UTF-8.`);
  return { manifest, events, unreadable: lines.length - events.length };
}
