/** The tokens of one call. The four prompt counts do not overlap; `reasoning` is a part of `output`. */
export interface Usage {
  input: number;
  output: number;
  reasoning: number;
  cacheRead: number;
  cacheWrite5m: number;
  cacheWrite1h: number;
}

/** What changes a call's price besides its tokens. A standard call has none of these. */
export interface Billing {
  /** The service tier or speed, such as `priority`, `flex` or `fast`. */
  tier?: string;
  /** Where inference was pinned, such as `us`. */
  region?: string;
  /** Uses of each server-side tool, such as `web_search`. */
  serverTools?: Record<string, number>;
  /** Parts of the usage that inner calls spent, each at its own model's rates. A null model is the turn's own. */
  innerCalls?: { model: string | null; usage: Usage }[];
  /** How many calls the usage adds up, where a transcript gives only their sum. */
  summedCalls?: number;
  /** The provider's own figure, which outranks any price table. */
  reportedUsd?: number;
}

export const NO_USAGE: Readonly<Usage> = {
  input: 0,
  output: 0,
  reasoning: 0,
  cacheRead: 0,
  cacheWrite5m: 0,
  cacheWrite1h: 0,
};

export function promptTokens(usage: Usage): number {
  return usage.input + usage.cacheRead + usage.cacheWrite5m + usage.cacheWrite1h;
}

/** The share of the prompt that was read from the cache; null for an empty prompt. */
export function cacheHit(usage: Usage): number | null {
  const prompt = promptTokens(usage);
  return prompt === 0 ? null : usage.cacheRead / prompt;
}
