/** Headers are ordered pairs, so that case, order and duplicates survive. */
export type Header = [name: string, value: string];

/** A hook of ours inside an agent says in this whose call it is. It is recorded, and never sent on. */
export const CALLER_HEADER = 'x-herdlens-caller';

export type Provider = 'anthropic' | 'openai' | 'xai';

/** `name` must be lower case. */
export function headerValue(headers: readonly Header[], name: string): string | undefined {
  return headers.find(([each]) => each.length === name.length && each.toLowerCase() === name)?.[1];
}

/** `names` must be lower case. */
export function withoutHeaders(headers: readonly Header[], names: ReadonlySet<string>): Header[] {
  return headers.filter(([name]) => !names.has(name.toLowerCase()));
}
