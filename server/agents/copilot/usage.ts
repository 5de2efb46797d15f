// Copilot 1.0.102 writes each call's usage. Earlier releases, such as 1.0.78, write only a sum for each model as they quit.
import { promptTokens, type Usage, usageBy } from '#server/model/cost.ts';
import { asNumber, asObject, type JsonObject } from '#server/model/json.ts';
import { count, inclusiveUsage, type Metering, readBilling } from '#server/wire/metering.ts';

const COUNTS = ['inputTokens', 'outputTokens', 'cacheReadTokens', 'cacheWriteTokens', 'reasoningTokens'];
/** Sizes, which are not billed. */
const NOT_USAGE = /^(max|(accepted|rejected)Prediction)/;

/** By model. */
export type Sums = Record<string, { calls: number; usage: Usage }>;

export function hasCounts(raw: unknown): boolean {
  const counts = asObject(raw);
  const areNumbers = COUNTS.every((name) => asNumber(counts[name] ?? 0) !== undefined);
  return areNumbers && (counts.inputTokens !== undefined || counts.outputTokens !== undefined);
}

function usageOf(raw: unknown): Usage {
  const { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens, reasoningTokens } = asObject(raw);
  const prompt = { prompt: inputTokens, cached: cacheReadTokens, written: cacheWriteTokens };
  return inclusiveUsage({ ...prompt, output: outputTokens, reasoning: reasoningTokens });
}

export function meteringOf(raw: JsonObject): Metering {
  const usage = usageOf(raw);
  const unknown = Object.keys(raw).filter(
    (name) => name.endsWith('Tokens') && raw[name] && !COUNTS.includes(name) && !NOT_USAGE.test(name),
  );
  return { usage, billing: readBilling({}, unknown), contextTokens: promptTokens(usage) };
}

export function sumsIn({ modelMetrics }: JsonObject): Sums {
  return Object.fromEntries(
    Object.entries(asObject(modelMetrics)).map(([model, metrics]) => {
      const { requests, usage } = asObject(metrics);
      return [model, { calls: count(asObject(requests).count), usage: usageOf(usage) }];
    }),
  );
}

/**
 * What was used since the session was last resumed, in which time `calls` answers were written. Some releases go on
 * from the `earlier` sums and others start at zero, which only the number of calls tells.
 */
export function sumsSince(earlier: Sums, now: Sums, calls: number): Sums {
  const added = Object.entries(now).map(([model, { calls: all, usage }]): [string, Sums[string]] => {
    const before = earlier[model];
    return [
      model,
      { calls: all - (before?.calls ?? 0), usage: usageBy((kind) => usage[kind] - (before?.usage[kind] ?? 0)) },
    ];
  });
  const hasGrown = added.every(([, { usage }]) => Object.values(usage).every((tokens) => tokens >= 0));
  const addedCalls = added.reduce((sum, [, each]) => sum + each.calls, 0);
  return hasGrown && addedCalls >= calls ? Object.fromEntries(added) : now;
}
