// Secrets that are known by what stands around them. Every repeat is bounded, which keeps the search linear.
import type { Span } from './finder.ts';

interface Phrase {
  rule: string;
  /** The secret is the first group, and ends the match. */
  pattern: RegExp;
  accepts?(secret: string): boolean;
}

const SHORTEST = 12;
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

const PHRASES: Phrase[] = [
  {
    rule: 'private_key',
    pattern:
      /(-----BEGIN [A-Z ]{0,24}PRIVATE KEY[A-Z ]{0,6}-----(?:(?:[^"-]|-(?!----)){16,16384}-----END [A-Z ]{1,48}-----|(?:\s{1,16}[A-Za-z\d+/=]{16,4096}){1,256}))/g,
  },
  { rule: 'url_password', pattern: /:\/\/[^\s"'/:@<>]{0,128}:([^\s"'/<>${}]{1,256})(?=@[\w[])/g },
  { rule: 'auth_header', pattern: /(?:Bearer|: Basic) ([\w.~+/=-]{16,4096})/g, accepts: isPassword },
  {
    rule: 'password',
    pattern: new RegExp(`${SECRET_NAME}["']? {0,2}[:=] {0,2}["']?(${VALUE})(?=[\\s"'\`,;&)}]|$)`, 'gi'),
    accepts: isPassword,
  },
];

export function findPhrases(text: string, key: string | undefined): Span[] {
  const spans: Span[] = [];
  if (key !== undefined && text.length >= 8 && SECRET_KEY.test(key) && WHOLE_VALUE.test(text) && isPassword(text)) {
    spans.push({ start: 0, end: text.length, rule: 'password' });
  }
  if (text.length < SHORTEST) return spans;
  for (const { rule, pattern, accepts } of PHRASES) {
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const [, secret = ''] = match;
      const end = pattern.lastIndex;
      if (!accepts || accepts(secret)) spans.push({ start: end - secret.length, end, rule });
    }
  }
  return spans;
}
