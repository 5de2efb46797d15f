const MINUTE = 60_000;
// biome-ignore lint/suspicious/noControlCharactersInRegex: it is the escape that is looked for
const COLOUR_CODE = /\x1b\[[\d;]*m/g;
const PLAIN_WORDS = /^[!-~]+(?: [!-~]+)*$/;

function oneDecimalBelowTen(value: number): string {
  return value < 9.95 ? value.toFixed(1) : String(Math.round(value));
}

/** `now`, `38m`, `2.5h`, `12d`. */
export function formatAge(ms: number): string {
  const minutes = ms / MINUTE;
  if (minutes < 1) return 'now';
  if (minutes < 90) return `${Math.floor(minutes)}m`;
  if (minutes < 24 * 60) return `${oneDecimalBelowTen(minutes / 60)}h`;
  return `${oneDecimalBelowTen(minutes / (24 * 60))}d`;
}

export function ago(at: number, now: number): string {
  const age = formatAge(now - at);
  return age === 'now' ? 'just now' : `${age} ago`;
}

/** `340ms`, `4.2s`, `38m`. */
export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  return ms < 2 * MINUTE ? `${oneDecimalBelowTen(ms / 1000)}s` : formatAge(ms);
}

/** `940`, `1.3K`, `200K`, `1.2M`. */
export function formatTokens(count: number): string {
  if (count < 1000) return String(Math.round(count));
  if (count < 999_500) return `${oneDecimalBelowTen(count / 1e3)}K`;
  return count < 999_500_000 ? `${oneDecimalBelowTen(count / 1e6)}M` : `${oneDecimalBelowTen(count / 1e9)}B`;
}

export function formatCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  const power = Math.min(3, Math.floor(Math.log2(bytes) / 10));
  return `${oneDecimalBelowTen(bytes / 1024 ** power)} ${['KiB', 'MiB', 'GiB'][power - 1]}`;
}

/** A share from 0 to 1 as a whole percentage, or `?`. */
export function formatPercent(share: number | null): string {
  return share === null ? '?' : `${Math.round(share * 100)}%`;
}

/** `2026-03-04 09:05`, in the reader's time zone. */
export function formatTime(at: number): string {
  const local = new Date(at - new Date(at).getTimezoneOffset() * MINUTE);
  return local.toISOString().slice(0, 16).replace('T', ' ');
}

/** `1 turn`, `2 turns`. */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/** Totals count only the turns that reported usage, so that number comes first. */
export function formatTurns(withUsage: number, all: number): string {
  return plural(withUsage, 'turn') + (all > withUsage ? ` and ${formatCount(all - withUsage)} more without usage` : '');
}

/** Recorded text as one line of at most `limit` characters, with no control code left for a terminal to obey. */
export function oneLine(text: string, limit = 200): string {
  if (text.length <= limit && PLAIN_WORDS.test(text)) return text;
  const line = text
    .trimStart()
    .slice(0, limit * 8)
    .replace(COLOUR_CODE, '')
    .replace(/[\s\p{Cc}\p{Bidi_Control}]{2,}|[^\S ]|[\p{Cc}\p{Bidi_Control}]/gu, ' ')
    .trim();
  if (line.length <= limit) return line;
  const characters = [...line.slice(0, 2 * limit + 1)];
  return characters.length <= limit ? line : `${characters.slice(0, limit - 1).join('')}…`;
}

/** Words as sh and fish both read them back. */
export function shellQuote(...words: string[]): string {
  return words
    .map((word) => (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replace(/['\\]/g, "'\\$&'")}'`))
    .join(' ');
}

/** As in "a, b or c". */
export function joinWords(words: readonly string[], conjunction: 'and' | 'or'): string {
  return [words.slice(0, -1).join(', '), words.at(-1)].filter(Boolean).join(` ${conjunction} `);
}

/** The commands that launch these agents, with `herdlens` before the first only. */
export function formatLaunchers(ids: readonly string[]): string {
  return joinWords(
    ids.map((id, at) => (at === 0 ? `\`herdlens ${id}\`` : `\`${id}\``)),
    'or',
  );
}
