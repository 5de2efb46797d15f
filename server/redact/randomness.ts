const SHORTEST = 16;
const SAMPLE = 256;
const MIN_ENTROPY = 3.5;
/** Words, numbers and hexadecimal, which is what ids, hashes and UUIDs are made of. */
const ORDINARY_PIECE = /^(?:[A-Z]?[a-z]+\d{0,4}|[A-Z]+\d{0,4}|[\da-f]+|[\dA-F]+)$/;
const HEX = /[\da-f]{12,}|[\dA-F]{12,}/g;
/** Where one kind of character gives way to another, but for a capital that starts a word. */
const SWITCH = /[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])/g;

function entropy(text: string): number {
  const counts = new Map<string, number>();
  for (const character of text) counts.set(character, (counts.get(character) ?? 0) + 1);
  return [...counts.values()].reduce((bits, count) => bits - (count / text.length) * Math.log2(count / text.length), 0);
}

function share(text: string, pattern: RegExp): number {
  return (text.match(pattern)?.length ?? 0) / text.length;
}

/**
 * Entropy alone takes `convertUtf8ToBase64String` for a key. Names have more vowels than switches between case and
 * digits, and random text has about a third as many.
 */
export function looksRandom(token: string): boolean {
  if (!/\d/.test(token)) return false;
  const odd = token
    .slice(0, SAMPLE)
    .split(/[-_+/]/)
    .filter((piece) => !ORDINARY_PIECE.test(piece))
    .join('')
    .replace(HEX, '');
  return odd.length >= SHORTEST && share(odd, SWITCH) > share(odd, /[aeiou]/gi) && entropy(odd) > MIN_ENTROPY;
}
