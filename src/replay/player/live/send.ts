// Sends one request to a provider, and gives the agent the answer in its own dialect and with its own paths.
import { text as wholeText } from 'node:stream/consumers';
import type { Reply } from '#server/model/conversation.ts';
import { type Header, withoutHeaders } from '#server/model/http.ts';
import { type Answer, type Call, errorAnswer } from '#server/proxy/call.ts';
import { BODY_FRAMING, endToEnd, forUpstream } from '#server/proxy/headers.ts';
import { describeFailure, type Upstream } from '#server/proxy/upstream.ts';
import type { Dialect } from '#server/wire/dialect.ts';
import { type ResponseReader, responseReader } from '#server/wire/response.ts';
import type { PathMap } from '#server/wire/rewrite/paths.ts';
import { type ResponseTranslator, translateResponse } from '#server/wire/translate/response.ts';
import type { Outgoing } from './request-adapter.ts';
import { addressOf, type Endpoint } from './target.ts';

export interface LiveCall {
  call: Call;
  /** The agent's. */
  dialect: Dialect;
  endpoint: Endpoint | null;
  toActual: PathMap;
  upstream: Upstream;
  signal: AbortSignal;
  /** Gives another request to try in the place of one that the provider refused, if there is one. */
  onRefusal(error: string): Outgoing | undefined;
  /** Called once, before the agent has the end of its answer, unless it hangs up. */
  onEnd(result: LiveResult): void;
}

export interface LiveResult {
  outgoing: Outgoing;
  /** What the provider said, in its own dialect. */
  original: ResponseReader;
  /** What the agent got. */
  response: string;
  reply: Reply | undefined;
  /** Why the provider gave no answer. */
  failure: string | null;
  /** What the request and its answer lost on the way. */
  dropped: string[];
}

/** The agent would follow a redirect with its own key. */
const NOT_PASSED_BACK = new Set([...BODY_FRAMING, 'location']);

/** A provider that cannot find an item of the history answers 404. */
const REFUSALS = [400, 404, 422];

function failureOf(status: number, { error, complete }: Reply): string | null {
  if (status >= 300) return `HTTP ${status}${error ? `: ${error}` : ''}`;
  return error ?? (complete ? null : 'The answer stopped short.');
}

async function* decoded(body: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const chunk of body) yield decoder.decode(chunk, { stream: true });
}

async function* translated(
  texts: AsyncIterable<string> | string[],
  original: ResponseReader,
  translator: ResponseTranslator | undefined,
): AsyncGenerator<string> {
  for await (const text of texts) {
    original.feed(text);
    yield translator ? translator.feed(text) : text;
  }
  if (translator) yield translator.end();
}

/** An error may quote the key, and the recorder does not know that this key is a secret. */
async function errorText(body: AsyncIterable<Uint8Array>, key: string | undefined): Promise<string> {
  const text = await wholeText(body);
  return key ? text.replaceAll(key, '<key>') : text;
}

/** Text is passed on at once. From the first tool call on, the answer is buffered, since a path can span two deltas. */
async function* relayed(
  live: LiveCall,
  texts: AsyncIterable<string>,
  onEnd: (response: string, reply: Reply) => void,
): AsyncGenerator<Buffer> {
  let hasCalled = false;
  const reader = responseReader(live.dialect, ({ activity }) => {
    hasCalled ||= activity.startsWith('tool:');
  });
  let [sent, held] = ['', ''];
  try {
    for await (const text of texts) {
      reader.feed(text);
      held += text;
      const eventsEnd = hasCalled || reader.reply().complete ? 0 : held.lastIndexOf('\n\n') + 2;
      if (eventsEnd < 2) continue;
      const events = live.toActual.response(held.slice(0, eventsEnd));
      [sent, held] = [sent + events, held.slice(eventsEnd)];
      yield Buffer.from(events);
    }
    held = live.toActual.response(held);
  } finally {
    if (!live.signal.aborted) onEnd(sent + held, reader.reply());
  }
  yield Buffer.from(held);
}

/** Always over HTTP, so that no call depends on what a socket or a server remembers. */
export async function sendLive(live: LiveCall, outgoing: Outgoing): Promise<{ answer: Answer; sent: Outgoing }> {
  const { call, endpoint, upstream, signal } = live;
  const { url, headers } = addressOf(call, endpoint, outgoing);
  const original = responseReader(outgoing.dialect);
  try {
    const sent = Buffer.from(JSON.stringify(outgoing.body));
    const answer = await upstream.send({ url, method: 'POST', headers: forUpstream(headers), body: sent, signal });
    const { statusCode: status = 0 } = answer;
    const error = status >= 400 ? await errorText(answer, endpoint?.key) : undefined;
    const retry = error && REFUSALS.includes(status) && live.onRefusal(error);
    if (retry) return sendLive({ ...live, onRefusal: () => undefined }, retry);

    const translator = outgoing.translation && translateResponse(outgoing.translation, status);
    const given = endToEnd(answer.rawHeaders);
    const passed: Header[] = translator
      ? [['content-type', translator.contentType]]
      : withoutHeaders(given, NOT_PASSED_BACK);
    const texts = translated(error === undefined ? decoded(answer) : [error], original, translator);
    const body = relayed(live, texts, (response, reply) => {
      const dropped = [...outgoing.dropped, ...(translator?.dropped() ?? [])];
      live.onEnd({ outgoing, original, response, reply, failure: failureOf(status, reply), dropped });
    });
    return { answer: { status, headers: passed, body }, sent: outgoing };
  } catch (error) {
    const failure = `could not reach ${describeFailure(url, error)}`;
    if (!signal.aborted) live.onEnd({ outgoing, original, response: '', reply: undefined, failure, dropped: [] });
    return { answer: errorAnswer(502, failure), sent: outgoing };
  }
}
