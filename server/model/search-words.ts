// How a query is read. The search finds its terms with these patterns, and the page marks them with the same.

/** A phrase in straight or curly double quotes, or a word. A quote with no partner is a character like any other. */
const TERM = /(?<!\S)["“„«]([^"“”„«»]*[^"“”„«»\s][^"“”„«»]*)["”“»][,.;:!?]?(?!\S)|\S+/g;
/** What a sentence puts around a word, as in `zeppelin, invoice`. */
const PUNCTUATED = /^[‘“]*(.*[\p{L}\p{N}])[,.;:!?’”、。]*$/u;

export function termsOf(query: string): string[] {
  return Array.from(query.matchAll(TERM), ([word, phrase]) => phrase ?? PUNCTUATED.exec(word)?.[1] ?? word);
}

export function patternOf(term: string): RegExp {
  const source = term
    .trim()
    .replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')
    .replace(/['’]/g, "['’]")
    .replace(/\s+/g, '\\s+');
  return new RegExp(source, 'iu');
}
