// What a bucket and a gateway have in common.
import * as z from 'zod';
import { HerdlensError } from '#server/model/error.ts';
import { oneLine } from '#server/model/format.ts';

export type Source = 'gateway' | 'upload';

export interface RemoteRun {
  runId: string;
  /** The same as `runId`, by the gateway's name for it. */
  runKey: string;
  source: string | null;
  startedAt: number | null;
  clientApp: string | null;
  turns: number | null;
  toolCalls: number | null;
  models: string[];
  layers: string[];
  outcome: string | null;
  bytes: number | null;
}

/** A run as a gateway lists it, and as a bucket keeps it for listing. Times are in seconds. */
export interface Listed {
  run_key: string;
  source: Source;
  started_at: number;
  client_app: string;
  turns: number;
  tool_calls: number;
  models: string[];
  layers: string[];
  outcome: string | null;
  bytes: number;
}

export interface Query {
  source?: Source;
  skip: number;
  limit: number;
}

export interface Remote {
  /** Its address, for people to read. */
  name: string;
  /** A bucket keeps `.herdlens` files. A gateway's protocol wants a zipped trace. */
  format: 'herdlens' | 'zip';
  upload(listed: Listed, archive: Uint8Array, force: boolean): Promise<{ replaced: boolean }>;
  download(runId: string): Promise<{ archive: Buffer; truncated: boolean }>;
  /** Newest first, and unchecked. */
  list(query: Query): Promise<{ items: unknown[]; more: boolean }>;
}

const text = z.string().min(1).nullable().catch(null);
const count = z.number().nonnegative().nullable().catch(null);
const names = z.array(z.string()).catch([]);
/** From 2001 to 2286: a gateway writes 0 for a time that it does not know. */
const seconds = z.number().min(1e9).max(1e10).nullable().catch(null);

const itemSchema = z.object({
  run_key: z.string().min(1),
  source: text,
  client_app: text,
  outcome: text,
  models: names,
  layers: names,
  turns: count,
  tool_calls: count,
  bytes: count,
  started_at: seconds,
  first_ts: seconds,
  created_at: seconds,
});

export function readListed(item: unknown): RemoteRun | undefined {
  const { data } = itemSchema.safeParse(item);
  if (!data) return undefined;
  const { run_key: runKey, client_app: clientApp, tool_calls: toolCalls } = data;
  const { source, turns, models, layers, outcome, bytes } = data;
  const start = data.started_at ?? data.first_ts ?? data.created_at;
  const startedAt = start && Math.round(start * 1000);
  return { runId: runKey, runKey, source, startedAt, clientApp, turns, toolCalls, models, layers, outcome, bytes };
}

export function refusal(name: string, status: number, said: string | undefined): HerdlensError {
  const answer = `HTTP ${status}${said ? `: ${oneLine(said, 300)}` : ''}`;
  return status === 401 || status === 403
    ? new HerdlensError('remote-denied', `${name} denied access (${answer}). Check the key, and what it may do.`)
    : new HerdlensError('remote-refused', `${name} refused (${answer}).`);
}

export function noSuchRun(name: string, runId: string): HerdlensError {
  return new HerdlensError('no-remote-run', `${name} has no ${runId}. See its runs with \`herdlens list --remote\`.`);
}

export function noListing(name: string): HerdlensError {
  return new HerdlensError('remote-refused', `${name} answered with something other than a list. Check its address.`);
}
