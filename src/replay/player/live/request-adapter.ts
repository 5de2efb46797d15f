// Turns the agent's request into one that the fork's model takes, and learns from what the provider then says.

import { asArray, type JsonObject } from '#server/model/json.ts';
import { providerOf } from '#server/pricing/names.ts';
import { traitsOf } from '#server/pricing/traits.ts';
import type { Dialect } from '#server/wire/dialect.ts';
import { DIALECTS } from '#server/wire/dialects.ts';
import { fitRequest, hasNewerTools } from '#server/wire/fit/request.ts';
import { inAgentTerms, settingAt, settingNamedIn, withSetting } from '#server/wire/fit/settings.ts';
import { bindingsOf, staleThinking, thinkingIn, withoutThinking } from '#server/wire/fit/thinking.ts';
import type { OwnAnswers } from '#server/wire/translate/own-answers.ts';
import { type Translation, translateRequest } from '#server/wire/translate/request.ts';
import { OWN_SETTINGS } from '../dropped.ts';
import { type Summarised, withoutSummary } from './summaries.ts';
import type { Endpoint } from './target.ts';

/** The agent's request, with its whole history and the name of the model that is to get it. */
export interface AgentRequest {
  body: JsonObject;
  dialect: Dialect;
  /** Some of it was written for another model. */
  isForOtherModel: boolean;
}

/** A request as the provider gets it. */
export interface Outgoing {
  body: JsonObject;
  dialect: Dialect;
  translation: Translation | undefined;
  dropped: string[];
}

const REFUSED_THINKING = /signature|`(?:redacted_)?thinking` block|encrypted.content|reasoning_content|\brs_/i;

function needsTranslation({ body, dialect, isForOtherModel }: AgentRequest, endpoint: Endpoint | null): boolean {
  const model = String(body.model);
  if (!endpoint) return isForOtherModel && dialect.id === 'responses' && hasNewerTools(body, traitsOf(model));
  // Each vendor adds tools and items of its own to Responses, and only Anthropic reads all of Messages.
  const isUnderstood = dialect.id === 'chat' || (dialect.id === 'messages' && providerOf(model) === 'anthropic');
  return endpoint.dialect !== dialect.id || !isUnderstood;
}

/** A request that is translated only for the form of its tools can keep the settings that other APIs lack. */
function withOwnSettings(translation: Translation, original: JsonObject): Translation {
  const kept = OWN_SETTINGS.filter((path) => settingAt(original, path) !== undefined);
  const body = kept.reduce((into, path) => withSetting(into, path, settingAt(original, path)), translation.body);
  const dropped = translation.dropped.filter((entry) => !kept.includes(entry.replace('setting:', '')));
  return { ...translation, body, dropped };
}

export interface RequestAdapter {
  adapt(request: AgentRequest): Outgoing;
  /** `entries` are the answer in the provider's own dialect. */
  answered(outgoing: Outgoing, entries: unknown[]): void;
  /** If the request can do without what `error` complains of, leaves that out from now on, and names it. */
  leaveOut(outgoing: Outgoing, error: string): string | undefined;
}

/** `recorded` is a request that the provider once took, which shows what its thinking is bound to. */
export function createRequestAdapter(
  endpoint: Endpoint | null,
  recorded: JsonObject = {},
  summarised: Summarised = new Map(),
): RequestAdapter {
  const bindings = bindingsOf(recorded);
  const ownAnswers: OwnAnswers = new Map();
  const removedThinking = new Set<string>();
  const refusedSettings = new Map<string, string[]>();

  function translate({ body, dialect }: AgentRequest, to: Dialect): Translation {
    const readable = withoutSummary(body, summarised);
    const translation = translateRequest(readable, dialect.id, to.id, String(body.model), ownAnswers);
    if (readable !== body) translation.dropped.push('content:compaction (sent as what it summarises)');
    const isOwnApi = !endpoint && traitsOf(String(body.model)).reasoningContext;
    return isOwnApi ? withOwnSettings(translation, body) : translation;
  }

  function adapt(request: AgentRequest): Outgoing {
    const model = String(request.body.model);
    const traits = traitsOf(model);
    const dialect = endpoint ? DIALECTS[endpoint.dialect] : request.dialect;
    const translation = needsTranslation(request, endpoint) ? translate(request, dialect) : undefined;
    const fitted =
      translation || request.isForOtherModel
        ? fitRequest(translation?.body ?? request.body, dialect.id, traits)
        : { body: request.body, dropped: [] };

    const refused = refusedSettings.get(model)?.filter((path) => settingAt(fitted.body, path) !== undefined) ?? [];
    const trimmed = refused.reduce((body, path) => withSetting(body, path, undefined), fitted.body);
    if (traits.bindsThinking && dialect.id === 'messages') {
      const rest = withoutThinking(trimmed, dialect, removedThinking);
      for (const mark of staleThinking(rest, bindings)) removedThinking.add(mark);
    }
    const body = withoutThinking(trimmed, dialect, removedThinking);
    const lost = [
      ...fitted.dropped,
      ...refused.map((path) => `setting:${path}`),
      ...(body === trimmed ? [] : ['thinking']),
    ];
    const dropped = translation ? [...translation.dropped, ...inAgentTerms(lost, request.body)] : lost;
    return { body, dialect, translation, dropped };
  }

  function answered({ body, dialect }: Outgoing, entries: unknown[]): void {
    if (dialect.id !== 'messages') return;
    const messages = [...asArray(body.messages), ...entries];
    for (const [mark, binding] of bindingsOf({ ...body, messages })) bindings.set(mark, binding);
  }

  function leaveOut({ body, dialect }: Outgoing, error: string): string | undefined {
    const thinking = thinkingIn(asArray(body[dialect.historyKey]));
    if (thinking.length > 0 && REFUSED_THINKING.test(error)) {
      for (const mark of thinking) removedThinking.add(mark);
      return 'the earlier thinking';
    }
    const [model, path] = [String(body.model), settingNamedIn(error, body)];
    if (path) refusedSettings.set(model, [...(refusedSettings.get(model) ?? []), path]);
    return path && `the setting ${path}`;
  }

  return { adapt, answered, leaveOut };
}
