import { CALLER_HEADER, type Header, withoutHeaders } from '#server/model/http.ts';
import type { Call } from './call.ts';

/** These describe one connection, not the message, so each side of the proxy has its own. */
const HOP_BY_HOP = new Set([
  'connection',
  'expect',
  'host',
  'keep-alive',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
]);

/** These stop being true once a body is decoded or changed. */
export const BODY_FRAMING: ReadonlySet<string> = new Set(['content-encoding', 'content-length']);

/** The headers to pass on, from the flat list of names and values that Node gives. */
export function endToEnd(raw: readonly string[]): Header[] {
  const headers: Header[] = [];
  for (let at = 0; at < raw.length; at += 2) headers.push([raw[at] ?? '', raw[at + 1] ?? '']);
  return withoutHeaders(headers, HOP_BY_HOP);
}

const OURS = new Set([CALLER_HEADER]);

/** A request's headers as they leave for the upstream. */
export function forUpstream(headers: readonly Header[]): Header[] {
  return withoutHeaders(headers, OURS);
}

/** The call with another, uncompressed body. */
export function withBody(call: Call, body: Buffer): Call {
  return { ...call, body, headers: withoutHeaders(call.headers, BODY_FRAMING) };
}
