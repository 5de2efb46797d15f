import { asString, parseJson } from '#server/model/json.ts';
import { decode } from './escapes.ts';

/** One string of a JSON text. */
export interface Literal {
  /** The offset after its opening quote. */
  start: number;
  raw: string;
  value: string;
  /** Undefined for a key, and for an item of a list. */
  key: string | undefined;
}

const BACKSLASH = 0x5c;
const COLON = 0x3a;
const AFTER_KEY = /\s*:\s*"/y;

function closingQuote(text: string, from: number): number {
  for (let quote = text.indexOf('"', from); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let before = quote - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((quote - before) % 2 === 1) return quote;
  }
  return text.length;
}

/** Whether only a colon lies between the end of one string and the start of the next. */
function followsKey(text: string, from: number, quote: number): boolean {
  if (quote === from + 1) return text.charCodeAt(from) === COLON;
  AFTER_KEY.lastIndex = from;
  return AFTER_KEY.test(text);
}

/** Finds the strings without parsing, so it takes a part of a document, or a broken one, as well. */
export function literalsOf(text: string): Literal[] {
  const literals: Literal[] = [];
  let previous: string | undefined;
  let end = -1;
  for (let quote = text.indexOf('"'); quote !== -1; quote = text.indexOf('"', end + 1)) {
    const isValue = followsKey(text, end + 1, quote);
    end = closingQuote(text, quote + 1);
    const raw = text.slice(quote + 1, end);
    const value = raw.includes('\\') ? (asString(parseJson(text.slice(quote, end + 1))) ?? decode(raw)) : raw;
    literals.push({ start: quote + 1, raw, value, key: isValue ? previous : undefined });
    previous = value;
  }
  return literals;
}
