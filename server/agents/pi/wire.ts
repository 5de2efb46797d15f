// Pi's own requests name no session. hook.ts adds that, as `pi own SESSION`, or `pi other SESSION` for an extension's call.
import { CALLER_HEADER } from '#server/model/http.ts';
import { asNumber, asString } from '#server/model/json.ts';
import type { Login } from '#server/model/run.ts';
import type { Lane } from '#server/model/turn.ts';
import { type Call, type Identity, laneOf, type WireFacts } from '../wire-facts.ts';

const SUMMARY_PROMPT = 'You are a context summarization assistant.';
/** It keeps a cache warm by asking for the shortest answer that the API allows. */
const WARMING_TOKENS = 16;

function laneIn({ body, prompt }: Call, isOwn: boolean): Lane {
  const limit = asNumber(body.max_tokens ?? body.max_output_tokens ?? body.max_completion_tokens) ?? Infinity;
  if (prompt.system.some(({ text }) => text.startsWith(SUMMARY_PROMPT))) return laneOf(null, undefined, 'compaction');
  if (isOwn) return laneOf(null, undefined, limit <= WARMING_TOKENS ? 'cache_warm' : undefined);
  return prompt.tools.length > 0 ? laneOf('extension', 'extension', undefined) : laneOf(null, undefined, 'auxiliary');
}

function loginOf({ header }: Call): Login {
  const isPlan = header('chatgpt-account-id') !== undefined || header('anthropic-beta')?.includes('oauth-');
  return isPlan ? 'subscription' : 'api-key';
}

function identify(call: Call): Identity | undefined {
  const [, whose, sessionId] = /^pi (own|other) (\S+)$/.exec(call.header(CALLER_HEADER) ?? '') ?? [];
  if (!sessionId) return undefined;
  const login = loginOf(call);
  // The ChatGPT backend answers `default` whichever tier it served.
  const tier = call.header('chatgpt-account-id') === undefined ? undefined : asString(call.body.service_tier);
  return { sessionId, login, tier, lane: laneIn(call, whose === 'own') };
}

export const wire: WireFacts = {
  identify,
  conversation: (header) => [header(CALLER_HEADER)],
  laneHeaders: [CALLER_HEADER],
};
