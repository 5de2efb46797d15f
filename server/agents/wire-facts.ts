// What one agent's requests, and its provider's responses, say besides the conversation.
import type { Prompt } from '#server/model/conversation.ts';
import type { Header } from '#server/model/http.ts';
import { asNumber, type JsonObject } from '#server/model/json.ts';
import type { QuotaWindow, ReportedQuota } from '#server/model/quota.ts';
import type { Login } from '#server/model/run.ts';
import type { Lane } from '#server/model/turn.ts';
import type { Network, Upstream } from '#server/proxy/upstream.ts';

export interface Identity {
  /** The id that the agent's transcript and `--resume` use. Null when this request does not carry it. */
  sessionId: string | null;
  lane: Lane;
  login: Login | null;
  /** The tier that the request asks for, where the provider's answer will not name it. */
  tier?: string;
}

/** Undefined only for an absent header: a blanked credential is the empty string. */
export type HeaderLookup = (name: string) => string | undefined;

export interface Call {
  header: HeaderLookup;
  body: JsonObject;
  prompt: Prompt;
}

export interface WireFacts {
  /** Undefined for a request that this agent did not send. */
  identify(call: Call): Identity | undefined;
  /** Other programs send the headers that `identify` goes by too, so it is asked last. */
  hasCommonHeaders?: boolean;
  /** Values that are equal for the requests of one conversation. */
  conversation(header: HeaderLookup): (string | undefined)[];
  /** The headers from which `identify` reads the session and lane. An anonymous export keeps them. */
  laneHeaders: string[];
  /** The same for the fields of a request's metadata. */
  laneFields?: string[];
  /** The header, and field of `client_metadata`, that holds such metadata as JSON. */
  metadataHeader?: string;
  /** The request header that says what started a compaction. */
  compactionHeader?: string;
  /** The headers with which the agent would send `body` over HTTP, given those of the request that it was made from. */
  headersFor?(body: JsonObject, headers: Header[]): Header[];
  /** The response header that gives the context window. */
  windowHeader?: string;
  quotaInHeaders?(header: HeaderLookup): ReportedQuota | undefined;
  /** For a stream's event, which takes the place of headers on a WebSocket. */
  quotaInEvent?(event: JsonObject): ReportedQuota | undefined;
  /** Routes calls as the agent does when it has no base URL. Resolves to `upstream` itself if there is nothing to do. */
  wrapUpstream?(upstream: Upstream, network: Network): Promise<Upstream>;
}

/** `id` is the subagent that made the call, and `purpose` is set for a side call. */
export function laneOf(id: string | null, name: string | undefined, purpose: string | undefined): Lane {
  if (purpose) return { kind: 'side', id, label: purpose };
  return id === null ? { kind: 'main', id, label: null } : { kind: 'subagent', id, label: name || null };
}

export function numberIn(header: string | undefined, scale = 1): number | undefined {
  return asNumber(Number.parseFloat(header ?? '') * scale);
}

/** Empty if a figure is missing. `reset` is in Unix seconds. */
export function quotaWindow(minutes?: number, percent?: number, reset?: number): QuotaWindow[] {
  if (!minutes || minutes < 0 || percent === undefined) return [];
  return [{ minutes, used: Math.min(1, Math.max(0, percent / 100)), resetsAt: reset ? reset * 1000 : null }];
}
