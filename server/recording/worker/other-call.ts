import { isUtf8 } from 'node:buffer';
import { headerValue } from '#server/model/http.ts';
import { stripUrlSecrets } from '#server/redact/names.ts';
import type { CopiedRequest } from '../protocol.ts';
import { ResponseBody } from './response-body.ts';
import { type ResponseHandler, requestBodyOf, responseBodyOf, type WriteContext } from './write-context.ts';

/** The payload of a `net.call` event, as JSON. A body that is not text, or was not kept, is null. */
export interface CallBodies {
  request: string | null;
  response: string | null;
  contentType: string | null;
}

function asText(body: Buffer | undefined): string | null {
  return body && isUtf8(body) ? body.toString() : null;
}

/** Notes a request that is no model call. A POST or a list of models keeps its bodies, as evidence and for replay. */
export function recordOtherCall(context: WriteContext, request: CopiedRequest): ResponseHandler {
  const { at, method, host, path } = request;
  const keepsBodies = method === 'POST' || (method === 'GET' && /\/models(\/[^/]+)?(\?|$)/.test(path));
  // A token count repeats the conversation, and says nothing new.
  const sent =
    method === 'POST' && !/\/(count|input)_tokens(\?|$)/.test(path) ? asText(requestBodyOf(context, request)) : null;
  const response = new ResponseBody();

  return (message) => {
    response.add(message);
    if (!message.ending) return;
    const bodies: CallBodies | undefined = keepsBodies
      ? {
          request: sent,
          response: asText(responseBodyOf(context, message, response)),
          contentType: headerValue(response.headers, 'content-type') ?? null,
        }
      : undefined;
    const call = {
      method,
      host,
      path: stripUrlSecrets(path),
      status: response.status,
      durationMs: message.ending.at - at,
    };
    context.record({ kind: 'net.call', ...call }, { at, payload: bodies && JSON.stringify(bodies) });
  };
}
