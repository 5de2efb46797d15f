import { promptTokens, type Usage, usageBy } from '#server/model/cost.ts';
import { asArray, asNumber, asObject, asString, type JsonObject } from '#server/model/json.ts';
import { count, type Metering, readBilling, UNMETERED, unknownFields, usageFields } from '../metering.ts';

const FIELDS = usageFields(`input_tokens output_tokens cache_read_input_tokens cache_creation_input_tokens
  cache_creation.ephemeral_5m_input_tokens cache_creation.ephemeral_1h_input_tokens
  output_tokens_details.thinking_tokens iterations fallback_credit type model`);
const ANSWER_STEPS = new Set<unknown>(['message', 'fallback_message']);
const INNER_STEPS = new Set<unknown>(['compaction', 'advisor_message']);
/** Anthropic bills a refusal that has no output only in some categories, which change. */
const EMPTY_REFUSAL = 'a refusal with no output';

export function tokensOf(block: JsonObject): Usage {
  const split = asObject(block.cache_creation);
  const long = count(split.ephemeral_1h_input_tokens);
  const written = count(block.cache_creation_input_tokens) || long + count(split.ephemeral_5m_input_tokens);
  return {
    input: count(block.input_tokens),
    output: count(block.output_tokens),
    reasoning: count(asObject(block.output_tokens_details).thinking_tokens),
    cacheRead: count(block.cache_read_input_tokens),
    cacheWrite5m: Math.max(0, written - long),
    cacheWrite1h: Math.min(written, long),
  };
}

/** The later counts are cumulative, so they replace the first. A null or a zero there only means "as before". */
export function updateUsage(first: unknown, later: unknown): JsonObject {
  const known = asObject(first);
  const updated = { ...known, ...asObject(later) };
  for (const key in known) if (!updated[key] && known[key] !== undefined) updated[key] = known[key];
  return updated;
}

function stepsOf(raw: unknown): JsonObject[] {
  return asArray(asObject(raw).iterations).map(asObject);
}

/** The model that answered after a server-side fallback. A stream's opening names the one that declined. */
export function fallbackModel(raw: unknown): string | undefined {
  return asString(stepsOf(raw).findLast((step) => step.type === 'fallback_message')?.model);
}

/** The top-level counts cover only the attempt that answered. Declined attempts and inner calls are billed beside them. */
export function readMessagesUsage(raw: unknown, stopReason?: unknown): Metering {
  const block = asObject(raw);
  const total = tokensOf(block);
  const hasPrompt = asNumber(block.input_tokens) !== undefined || promptTokens(total) > 0;
  if (!hasPrompt && asNumber(block.output_tokens) === undefined) return UNMETERED;
  const steps = stepsOf(block);
  const contextTokens = hasPrompt ? promptTokens(total) : null;
  // Nearly every call is one step, and a first import reads hundreds of thousands.
  if (steps.length === 0 && stopReason !== 'refusal')
    return { usage: total, billing: readBilling(block, unknownFields(block, FIELDS)), contextTokens };
  const served = fallbackModel(block);
  const declined = steps.filter((step) => served && ANSWER_STEPS.has(step.type) && step.model !== served);
  const innerCalls = steps
    .filter((step) => INNER_STEPS.has(step.type) || (declined.includes(step) && count(step.output_tokens) > 0))
    .map((step) => ({ model: asString(step.model) ?? null, usage: tokensOf(step) }));
  const refusals = stopReason === 'refusal' ? [block, ...declined] : declined;
  const billing = readBilling(block, [
    ...[block, ...steps].flatMap((each) => unknownFields(each, FIELDS)),
    ...steps.flatMap(({ type }) =>
      ANSWER_STEPS.has(type) || INNER_STEPS.has(type) ? [] : `iterations.${asString(type)}`,
    ),
    ...refusals.flatMap((each) => (count(each.output_tokens) === 0 ? EMPTY_REFUSAL : [])),
  ]);
  const lastStep = steps.findLast((step) => ANSWER_STEPS.has(step.type));
  return {
    usage: usageBy((kind) => innerCalls.reduce((sum, { usage }) => sum + usage[kind], total[kind])),
    billing: innerCalls.length > 0 ? { ...billing, innerCalls } : billing,
    contextTokens: hasPrompt && lastStep ? promptTokens(tokensOf(lastStep)) : contextTokens,
  };
}
