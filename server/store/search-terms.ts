// The index holds, for each half of a turn, the set of its terms and no positions. It only narrows a search down:
// what it finds is then checked against the text itself. Part of the stored format: a change needs a new index.

const MAX_TERM = 24;
/** A longer word is an encoded blob, whose parts nobody looks for. */
const MAX_SPLIT = 80;
const MAX_INDEXED = 1024 * 1024;

const RUN = /[0-9A-Za-z\u00c0-\uffff]+/g;
const ASCII = /^\w+$/;
/** Most words are their own only term. */
const PLAIN = new RegExp(`^(?:[a-z]{1,${MAX_TERM}}|\\d{1,${MAX_TERM}})$`);
/** Scripts that are written without spaces. */
const UNSPACED =
  '\\p{scx=Han}\\p{scx=Hiragana}\\p{scx=Katakana}\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}';
const IS_UNSPACED = new RegExp(`^[${UNSPACED}]`, 'u');
const TOKEN = new RegExp(
  `(?:(?!\\p{P})[${UNSPACED}])+|(?:(?![${UNSPACED}])[\\p{L}\\p{N}][\\p{sc=Inherited}\\p{M}]*)+|\\p{Extended_Pictographic}`,
  'gu',
);
/** The last character of a part of an identifier: `parse|HTTP|Header`, `TS|2345`. */
const JOINT = /[a-z0-9](?=[A-Z])|[A-Z](?=[A-Z][a-z])|[A-Za-z](?=\d{3})/g;

function termOf(word: string): string {
  return word.slice(0, MAX_TERM).toLowerCase();
}

/** Each character with the one after it, so that any word of one or more can be found. */
function pairsOf(run: string): string[] {
  const characters = [...run];
  return characters.map((character, index) => character + (characters[index + 1] ?? ''));
}

/** The word from each of its parts on, so that `configFile` and `configfile` both find `parseConfigFile`. */
function addEndings(terms: Set<string>, word: string): void {
  terms.add(termOf(word));
  if (word.length > MAX_SPLIT) return;
  for (JOINT.lastIndex = 0; JOINT.test(word); ) terms.add(termOf(word.slice(JOINT.lastIndex)));
}

function tokensOf(run: string): string[] {
  return run.match(TOKEN) ?? [];
}

/** Makes half-width kana, full-width letters and composed accents equal to their usual forms. */
export function fold(text: string): string {
  return text.normalize('NFKC');
}

/** Joined by spaces. */
export function indexTerms(text: string): string {
  const terms = new Set<string>();
  for (const run of new Set(fold(text.slice(0, MAX_INDEXED)).match(RUN))) {
    if (PLAIN.test(run)) terms.add(run);
    else if (ASCII.test(run)) addEndings(terms, run);
    else
      for (const token of tokensOf(run)) {
        if (IS_UNSPACED.test(token)) for (const pair of pairsOf(token)) terms.add(pair);
        else addEndings(terms, token);
      }
  }
  return [...terms].join(' ');
}

function prefixesIn(run: string): string[] {
  return tokensOf(run).flatMap((token) => {
    const pairs = IS_UNSPACED.test(token) ? pairsOf(token) : [termOf(token)];
    return pairs.length > 1 ? pairs.slice(0, -1) : pairs;
  });
}

/** For any text in which the query starts at a word, or at a part of one, each of these begins one of its terms. */
export function queryPrefixes(query: string): string[] {
  return (fold(query).match(RUN) ?? []).flatMap((run) => (ASCII.test(run) ? termOf(run) : prefixesIn(run)));
}

/** Whether no longer term can begin with this prefix, as none does with a pair of characters. */
export function isWholeTerm(prefix: string): boolean {
  return prefix.length === 2 && !ASCII.test(prefix) && IS_UNSPACED.test(prefix);
}
