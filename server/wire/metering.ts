import type { Reply } from '#server/model/conversation.ts';
import { type Billing, promptTokens, type Usage } from '#server/model/cost.ts';
import { asNumber, asObject, asString, isObject, type JsonObject } from '#server/model/json.ts';

/** All that a usage block says. `contextTokens` is the prompt's size, and null when only output was counted. */
export type Metering = Pick<Reply, 'usage' | 'billing' | 'contextTokens'>;

export const UNMETERED: Readonly<Metering> = { usage: null, billing: null, contextTokens: null };

const TICKS_PER_USD = 1e10;
const STANDARD = new Set(['', 'standard', 'default', 'auto', 'global', 'not_available']);

/** No call costs this much, so a larger figure is in some other unit. */
const MAX_REPORTED_USD = 100_000;
const UNPRICED_NAMES = 5;
const NAME_CHARACTERS = 60;

/** What `readBilling` reads, and what gateways and the ChatGPT backend add that has no bearing on the price. */
const BILLING_FIELDS = `speed service_tier inference_geo server_tool_use server_side_tool_usage_details cost_in_usd_ticks
  cost cost_details is_byok total_tokens attribution num_server_side_tools_used`;

/** The fields of a usage block that a reader understands, given as words. `a.b` is the field `b` of `a`. */
export function usageFields(names: string): ReadonlySet<string> {
  return new Set(`${BILLING_FIELDS} ${names}`.split(/\s+/));
}

function openAiFields(input: string, output: string): ReadonlySet<string> {
  const [sent, made] = [`${input}_tokens_details`, `${output}_tokens_details`];
  return usageFields(`${input}_tokens ${output}_tokens context_details ${sent}.cached_tokens ${sent}.cache_write_tokens
    ${sent}.text_tokens ${sent}.image_tokens ${made}.reasoning_tokens ${made}.text_tokens
    ${made}.accepted_prediction_tokens ${made}.rejected_prediction_tokens`);
}

const OPENAI_FIELDS = { input: openAiFields('input', 'output'), prompt: openAiFields('prompt', 'completion') };

function isSet(value: unknown): boolean {
  return Array.isArray(value)
    ? value.length > 0
    : isObject(value)
      ? Object.values(value).some(Boolean)
      : Boolean(value);
}

/** The fields that are not known, unless they are zero or empty. */
export function unknownFields(block: JsonObject, known: ReadonlySet<string>): string[] {
  const unknown: string[] = [];
  for (const name of Object.keys(block).filter((each) => !known.has(each))) {
    const value = block[name];
    if (isObject(value)) {
      const parts = Object.keys(value).filter((part) => isSet(value[part]) && !known.has(`${name}.${part}`));
      for (const part of parts) unknown.push(`${name}.${part}`);
    } else if (isSet(value)) unknown.push(name);
  }
  return unknown;
}

export function count(value: unknown): number {
  return Math.max(0, Math.round(asNumber(value) ?? 0));
}

/** The counts as OpenAI's APIs give them, where `prompt` includes `cached` and `written`. */
export function inclusiveUsage(
  counts: Record<'prompt' | 'cached' | 'written' | 'output' | 'reasoning', unknown>,
): Usage {
  const cacheRead = count(counts.cached);
  const cacheWrite5m = count(counts.written);
  return {
    input: Math.max(0, count(counts.prompt) - cacheRead - cacheWrite5m),
    output: count(counts.output),
    reasoning: count(counts.reasoning),
    cacheRead,
    cacheWrite5m,
    cacheWrite1h: 0,
  };
}

function unlessStandard(value: unknown): string | undefined {
  const name = asString(value);
  return name === undefined || STANDARD.has(name) ? undefined : name;
}

/** With the user's own key, OpenRouter's `cost` is only its fee. Any other gateway's zero means that it has no figure. */
function gatewayUsd({ cost, cost_details, is_byok }: JsonObject): number | undefined {
  const charged = asNumber(asObject(cost).total_cost ?? cost);
  if (is_byok !== true) return is_byok === false ? charged : charged || undefined;
  const upstream = asNumber(asObject(cost_details).upstream_inference_cost);
  return upstream ? upstream + (charged ?? 0) : undefined;
}

function reportedUsdIn(usage: JsonObject): number | undefined {
  // Zero ticks means that xAI reported no cost.
  const usd = count(usage.cost_in_usd_ticks) / TICKS_PER_USD || gatewayUsd(usage);
  return usd !== undefined && usd >= 0 && usd < MAX_REPORTED_USD ? usd : undefined;
}

/** The vendors' fields do not clash, and gateways mix them, so one reader serves every dialect. */
export function readBilling(usage: JsonObject, unpriced: readonly string[] = []): Billing | null {
  const tier = unlessStandard(usage.speed) ?? unlessStandard(usage.service_tier);
  const region = unlessStandard(usage.inference_geo);
  const uses = Object.entries(asObject(usage.server_side_tool_usage_details ?? usage.server_tool_use))
    .map(([name, times]): [string, number] => [name.replace(/_(requests|calls)$/, ''), count(times)])
    .filter(([, times]) => times > 0);
  const reportedUsd = reportedUsdIn(usage);
  const names = [...new Set(unpriced)].slice(0, UNPRICED_NAMES).map((name) => name.slice(0, NAME_CHARACTERS));
  const billing: Billing = {
    ...(tier && { tier }),
    ...(region && { region }),
    ...(uses.length > 0 && { serverTools: Object.fromEntries(uses) }),
    ...(names.length > 0 && { unpriced: names }),
    ...(reportedUsd !== undefined && { reportedUsd }),
  };
  return Object.keys(billing).length > 0 ? billing : null;
}

/** For a provider that serves the tier that was asked for, but names the standard one in its answer. */
export function withRequestedTier(billing: Billing | null, requested: string | undefined): Billing | null {
  const tier = unlessStandard(requested);
  return tier ? { tier, ...billing } : billing;
}

/** Reads the usage block of either OpenAI API. They differ only in what they call the two sides. */
export function readOpenAiUsage(raw: unknown, input: 'input' | 'prompt', output: 'output' | 'completion'): Metering {
  const block = asObject(raw);
  const prompt = asNumber(block[`${input}_tokens`]);
  const answer = asNumber(block[`${output}_tokens`]);
  if (prompt === undefined && answer === undefined) return UNMETERED;
  const details = asObject(block[`${input}_tokens_details`]);
  const reasoning = count(asObject(block[`${output}_tokens_details`]).reasoning_tokens);
  // xAI may count reasoning beside the output instead of inside it. Only the total tells.
  const isBeside = block.total_tokens === count(prompt) + count(answer) + reasoning;
  // With server-side tools the totals add up over inner steps.
  const context = asNumber(asObject(block.context_details).input_tokens) ?? prompt;
  return {
    usage: inclusiveUsage({
      prompt,
      cached: details.cached_tokens,
      written: details.cache_write_tokens,
      output: count(answer) + (isBeside ? reasoning : 0),
      reasoning,
    }),
    billing: readBilling(block, unknownFields(block, OPENAI_FIELDS[input])),
    contextTokens: context === undefined ? null : count(context),
  };
}

export function writeOpenAiUsage(usage: Usage, input: 'input' | 'prompt', output: 'output' | 'completion'): JsonObject {
  const written = usage.cacheWrite5m + usage.cacheWrite1h;
  return {
    [`${input}_tokens`]: promptTokens(usage),
    [`${input}_tokens_details`]: { cached_tokens: usage.cacheRead, cache_write_tokens: written },
    [`${output}_tokens`]: usage.output,
    [`${output}_tokens_details`]: { reasoning_tokens: usage.reasoning },
    total_tokens: promptTokens(usage) + usage.output,
  };
}
