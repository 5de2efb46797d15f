// OTLP's JSON encoding, in which ids are hex, times are strings of nanoseconds, and enums are numbers.

import { version } from '#server/config/home.ts';
import { shortHash } from '#server/config/short-hash.ts';
import type { JsonObject } from '#server/model/json.ts';

/** A plain number is a count. A `double` stays one when it is whole, since a collector fixes each attribute's type. */
type Value = string | number | { double: number } | string[];

/** What is null or undefined is left out. */
export type Attributes = Record<string, Value | null | undefined>;

export interface Span {
  runId: string;
  /** Unique within the run, whose own span is `run`. Ids come from it, so a span sent again has the same ones. */
  key: string;
  name: string;
  kind: keyof typeof KINDS;
  start: number;
  end: number;
  /** With an `error.type`, the span has failed. */
  attributes: Attributes;
}

export const RUN_KEY = 'run';

const KINDS = { internal: 1, client: 3 };
const STATUS = { unset: 0, error: 2 };
/** Sampled, and known to have no remote parent. */
const FLAGS = 0x101;

function nanoseconds(ms: number): string {
  return String(BigInt(Math.round(ms)) * 1_000_000n);
}

function encodeValue(value: Value): JsonObject {
  if (typeof value === 'string') return { stringValue: value };
  if (typeof value === 'number') return { intValue: value };
  if ('double' in value) return { doubleValue: value.double };
  return { arrayValue: { values: value.map(encodeValue) } };
}

function encodeAttributes(attributes: Attributes): JsonObject[] {
  return Object.entries(attributes).flatMap(([key, value]) =>
    value === null || value === undefined ? [] : { key, value: encodeValue(value) },
  );
}

function encodeSpan({ runId, key, name, kind, start, end, attributes }: Span): JsonObject {
  return {
    traceId: shortHash(runId, 32),
    spanId: shortHash(`${runId} ${key}`, 16),
    parentSpanId: key === RUN_KEY ? undefined : shortHash(`${runId} ${RUN_KEY}`, 16),
    name,
    kind: KINDS[kind],
    startTimeUnixNano: nanoseconds(start),
    endTimeUnixNano: nanoseconds(Math.max(start, end)),
    attributes: encodeAttributes(attributes),
    status: { code: attributes['error.type'] ? STATUS.error : STATUS.unset },
    flags: FLAGS,
  };
}

export function encodeRequest(resource: Attributes, spans: readonly Span[]): Buffer {
  const scopeSpans = [{ scope: { name: 'herdlens', version: version() }, spans: spans.map(encodeSpan) }];
  const attributes = encodeAttributes({ 'service.name': 'herdlens', ...resource });
  return Buffer.from(JSON.stringify({ resourceSpans: [{ resource: { attributes }, scopeSpans }] }));
}
