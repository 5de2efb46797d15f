import type { Reply } from '#server/model/conversation.ts';
import { oneLine } from '#server/model/format.ts';
import type { JsonObject } from '#server/model/json.ts';
import { canonicalName, lineageOf } from '#server/pricing/names.ts';
import type { Decision } from '#server/proxy/call.ts';
import { withBody } from '#server/proxy/headers.ts';
import type { Upstream } from '#server/proxy/upstream.ts';
import { readResponse } from '#server/wire/response.ts';
import type { ComparableRequest } from '../comparable-request.ts';
import type { Playback } from '../playback.ts';
import type { RecordedTurn } from '../recording.ts';
import type { IncomingCall } from '../request-parser.ts';
import { createRequestAdapter, type Outgoing } from './request-adapter.ts';
import { type LiveResult, sendLive } from './send.ts';
import { summarisedIn } from './summaries.ts';
import type { Target } from './target.ts';

export interface LiveOptions {
  target: Target;
  /** Called with every answer, so that spending can be counted. */
  onReply?(reply: Reply): void;
  /** Why no further call may be made, if that is so. */
  refusal?(): string | undefined;
  /** The run is stopped after this many failures in a row. Left alone, an agent retries for minutes. */
  mostFailures?: number;
}

/** `spliced` is the request with the recorded history put in, where it has been. */
export type ModelCaller = (incoming: IncomingCall, signal: AbortSignal, spliced?: JsonObject) => Promise<Decision>;

const NO_SERVER_TOOL =
  "A call that needed a tool of the agent's own vendor, such as its web search, was refused: this model has no such tool.";
const UNREADABLE_SUMMARY =
  'This model lacks the earliest work, which is only in an encrypted summary. Fork from an earlier checkpoint to give it that.';

/** Whatever a date or a gateway adds to a name, it is the same model. */
function isSameModel(one: string, other: string): boolean {
  const [a, b] = [lineageOf(canonicalName(one)), lineageOf(canonicalName(other))];
  return a.line === b.line && a.version === b.version;
}

/**
 * Sends the calls of a fork or a loose replay to a real model, and stops the run if the provider keeps failing.
 * `recorded` is the request that a fork takes its history from.
 */
export function createModelCaller(
  options: LiveOptions,
  playback: Playback,
  upstream: Upstream,
  turns: readonly RecordedTurn[],
  recorded?: JsonObject,
): ModelCaller {
  const { parser, log, toActual } = playback;
  const { target, mostFailures = Number.POSITIVE_INFINITY } = options;
  const { endpoint } = target;
  const adapter = createRequestAdapter(endpoint, recorded, summarisedIn(turns));
  let failures = 0;
  /** The agent's own main model, which the target's replaces. */
  let replaced: string | null | undefined;
  /** The newest main-lane call, if it failed. */
  let failed: { request: ComparableRequest; model: unknown; failure: string } | undefined;

  function noteAnswerer({ fromKnownAgent }: ComparableRequest, { outgoing, original }: LiveResult): void {
    // A program may use several models of its own accord.
    const expected = fromKnownAgent ? (target.model ?? replaced) : String(outgoing.body.model);
    const { model } = original.reply();
    if (expected && model && !isSameModel(expected, model)) log.note(`${model} answered in the place of ${expected}.`);
  }

  function noteResult({ request }: IncomingCall, result: LiveResult): void {
    const { outgoing, original, response, reply, failure, dropped } = result;
    parser.answered(request, response);
    if (reply) options.onReply?.(reply);
    if (failure === null) adapter.answered(outgoing, original.entries());
    for (const name of dropped) log.dropped(name);
    if (dropped.includes('content:compaction')) log.note(UNREADABLE_SUMMARY);
    if (request.lane.kind === 'side') return;
    if (request.lane.kind === 'main') {
      failed = failure === null ? undefined : { request, model: outgoing.body.model, failure };
      noteAnswerer(request, result);
    }
    log.tally.providerError = failure;
    failures = failure === null ? 0 : failures + 1;
    if (failures >= mostFailures) log.stop(`The provider failed: ${failure}`);
  }

  /** Claude Code puts a request that failed to another model, whose work would pass for that of the fork's model. */
  function whyNotFallBack({ lane, lastReply, typed }: ComparableRequest, model: string | null): string | undefined {
    const isRetry = lane.kind === 'main' && failed?.request.lastReply === lastReply && failed.request.typed === typed;
    if (!recorded || !isRetry || failed?.model === model) return undefined;
    return `${failed?.model} failed (${failed?.failure}), and the agent was stopped from going on with ${model}.`;
  }

  return async (incoming, signal, spliced) => {
    const { request, call } = incoming;
    const { dialect } = request;
    if (request.lane.kind === 'main') replaced ??= request.model;
    // Another endpoint has none of the agent's helper models.
    const model = (endpoint || request.model === replaced ? target.model : null) ?? request.model;
    const refusal = options.refusal?.() ?? whyNotFallBack(request, model);
    if (refusal) return log.stop(refusal);

    const { type: _frameType, ...sent } = spliced ?? incoming.standaloneBody();
    const body = { ...sent, model, ...(request.streams && { stream: true }) };
    const isForOtherModel = model !== request.model || (spliced !== undefined && model !== recorded?.model);
    const adapt = (): Outgoing => adapter.adapt({ body, dialect, isForOtherModel });
    const outgoing = adapt();
    if (outgoing.translation?.needsServerTool) {
      for (const name of outgoing.dropped) log.dropped(name);
      log.note(NO_SERVER_TOOL);
      return { kind: 'refuse', message: NO_SERVER_TOOL };
    }

    function onRefusal(text: string): Outgoing | undefined {
      const error = readResponse(outgoing.dialect, text).error ?? text;
      const part = adapter.leaveOut(outgoing, error);
      if (part)
        log.note(
          `The provider refused ${part}, so it was asked again without it. It said: ${oneLine(playback.redact(error), 200)}`,
        );
      return part ? adapt() : undefined;
    }

    log.live(request, model, target.reason);
    const onEnd = (result: LiveResult): void => noteResult(incoming, result);
    const live = { call, dialect, endpoint, toActual, upstream, signal, onRefusal, onEnd };
    const { answer, sent: last } = await sendLive(live, outgoing);
    // A turn is recorded in the agent's dialect, as its answer is.
    const stored = Buffer.from(JSON.stringify(last.translation ? body : last.body));
    return { kind: 'answer', call: withBody(call, stored), answer, replayed: false };
  };
}
