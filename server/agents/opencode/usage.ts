import { promptTokens } from '#server/model/cost.ts';
import { asNumber, asObject } from '#server/model/json.ts';
import { count, type Metering, readBilling, UNMETERED, unknownFields } from '#server/wire/metering.ts';

const FIELDS = new Set(['total', 'input', 'output', 'reasoning', 'cache.read', 'cache.write']);

export function hasCounts(tokens: unknown): boolean {
  const { input, output, reasoning = 0, cache } = asObject(tokens);
  const { read, write } = asObject(cache);
  return [input, output, reasoning, read, write].every((each) => asNumber(each) !== undefined);
}

/** A call that failed or was stopped has zeros, which say nothing of what it used. */
export function meteringOf(tokens: unknown): Metering {
  const counts = asObject(tokens);
  const { read, write } = asObject(counts.cache);
  const [output, reasoning, total] = [count(counts.output), count(counts.reasoning), asNumber(counts.total)];
  const usage = {
    input: count(counts.input),
    output,
    reasoning,
    cacheRead: count(read),
    cacheWrite5m: count(write),
    cacheWrite1h: 0,
  };
  const contextTokens = promptTokens(usage);
  if (contextTokens + output + reasoning === 0) return UNMETERED;
  // Earlier releases counted reasoning inside the output too. Only the total tells.
  const isInside = total === contextTokens + output && reasoning <= output;
  const overlap = total && total < contextTokens + output ? ['total'] : [];
  const billing = readBilling({}, [...unknownFields(counts, FIELDS), ...overlap]);
  return { usage: { ...usage, output: isInside ? output : output + reasoning }, billing, contextTokens };
}
