// Secrets that are known by what stands around them. Every repeat is bounded, which keeps the search linear.
import type { Span } from './finder.ts';

interface Phrase {
  rule: string;
  /** A text with none of these is passed over, far faster than the pattern could. */
  clues: string[];
  /** The secret is the first group, and ends the match. */
  pattern: RegExp;
  accepts?(secret: string): boolean;
}

const SHORTEST = 8;
const SECRET_NAME = '(?:passw(?:or)?d|secret|token|(?:api|access|secret)[_-]?key)';
/** No quote, so that a match stays inside one string; and none of the signs of a template or a call. */
const VALUE = '[^\\s"\'`<>(){}[\\],;&$\\\\]{8,256}';
const SECRET_KEY = new RegExp(`${SECRET_NAME}$`, 'i');
const WHOLE_VALUE = new RegExp(`^${VALUE}$`);
/** `Uint8Array`, `config.oauth2Token`, `/run/secrets/db1`. */
const CODE = /^(?:[A-Za-z_.]+\d{1,3}[A-Z_.][A-Za-z_.]+|[a-z_]+\.[\w.]+|[~.]{0,2}\/.*|https?:.*)$/;

function isPassword(value: string): boolean {
  return /\d/.test(value) && /[A-Za-z]/.test(value) && !CODE.test(value);
}

const PEM_BODY = /(?:[^"-]|-(?!----)){16,16384}-----END [A-Z ]{1,48}-----/;
const CUT_PEM_BODY = /(?:\s{1,16}[A-Za-z\d+/=]{16,4096}){1,256}/;

const PHRASES: Phrase[] = [
  {
    rule: 'private_key',
    clues: ['PRIVATE KEY'],
    pattern: new RegExp(
      `(-----BEGIN [A-Z ]{0,24}PRIVATE KEY[A-Z ]{0,6}-----(?:${PEM_BODY.source}|${CUT_PEM_BODY.source}))`,
      'g',
    ),
  },
  { rule: 'url_password', clues: ['@'], pattern: /:\/\/[^\s"'/:@<>]{0,128}:([^\s"'/<>${}]{1,256})(?=@[\w[])/g },
  {
    rule: 'auth_header',
    clues: ['Bearer ', 'Basic '],
    pattern: /(?:Bearer|: Basic) ([\w.~+/=-]{16,4096})/g,
    accepts: isPassword,
  },
  {
    rule: 'password',
    clues: ['=', ':'],
    // The sign is looked for first, as it is much rarer than the letters that start the names.
    pattern: new RegExp(`[:=](?<=${SECRET_NAME}["']? {0,2}.) {0,2}["']?(?=(${VALUE}))\\1(?=[\\s"'\`,;&)}]|$)`, 'gi'),
    accepts: isPassword,
  },
];

/** Most texts are a stream's keys and type names, which have none. */
const ANY_CLUE = new RegExp(PHRASES.flatMap(({ clues }) => clues).join('|'));

export function findPhrases(text: string, key: string | undefined, spans: Span[]): void {
  if (text.length < SHORTEST) return;
  if (key !== undefined && SECRET_KEY.test(key) && WHOLE_VALUE.test(text) && isPassword(text)) {
    spans.push({ start: 0, end: text.length, rule: 'password' });
  }
  if (!ANY_CLUE.test(text)) return;
  for (const { rule, clues, pattern, accepts } of PHRASES) {
    if (!clues.some((clue) => text.includes(clue))) continue;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const [, secret = ''] = match;
      const end = pattern.lastIndex;
      if (!accepts || accepts(secret)) spans.push({ start: end - secret.length, end, rule });
    }
  }
}
