import { createHmac } from 'node:crypto';
import type { Edit, Place, Rewritten } from '../wire/rewrite/edits.ts';
import { rewriteJson, rewriteResponse, rewriteText } from '../wire/rewrite/rewrite.ts';
import type { Finder, Span } from './finder.ts';
import { findPhrases } from './phrases.ts';
import { findTokens } from './tokens.ts';

export { type Finder, literalFinder, type Span } from './finder.ts';
export { secretsInEnv, stripUrlSecrets } from './names.ts';

export interface Redacted {
  /** The very string that was given, when nothing was found. */
  text: string;
  /** One for each finding. */
  rules: string[];
}

export interface Redactor {
  text(text: string): Redacted;
  /** JSON text, or a part of one. Every byte outside a secret stays as it is. */
  json(text: string): Redacted;
  /** A response body: a stream, JSON or anything else. A stream repeats itself, so each secret counts once. */
  response(text: string): Redacted;
}

const PLACEHOLDER = /<secret:[\w-]{1,64}:[0-9a-f]{8}>/g;

function outsidePlaceholders(text: string, spans: Span[]): Span[] {
  if (!text.includes('<secret:')) return spans;
  const taken = new Uint8Array(text.length);
  for (const { index, 0: found } of text.matchAll(PLACEHOLDER)) taken.fill(1, index, index + found.length);
  return spans.filter(({ start, end }) => !taken[start] && !taken[end - 1]);
}

function report({ text, inserted }: Rewritten): Redacted {
  return {
    text,
    rules: inserted.map((placeholder) => placeholder.slice('<secret:'.length, placeholder.lastIndexOf(':'))),
  };
}

/** The same key gives a secret the same placeholder. Without the key, a guess at a secret cannot be checked. */
export function createRedactor(key: Uint8Array, finders: readonly Finder[] = []): Redactor {
  function editor(text: string, place: Place): Edit[] {
    // Of two equal spans the first names the rule, so a secret keeps its placeholder once a finder learns it too.
    const spans: Span[] = [];
    if (place.innermost) {
      findTokens(text, place.key, spans);
      findPhrases(text, place.key, spans);
    }
    for (const find of finders) for (const span of find(text)) spans.push(span);
    if (spans.length === 0) return [];
    return outsidePlaceholders(text, spans)
      .filter(({ start, end }) => end > start)
      .map(({ start, end, rule }) => {
        const hash = createHmac('sha256', key).update(text.slice(start, end)).digest('hex');
        return { start, end, text: `<secret:${rule}:${hash.slice(0, 8)}>` };
      });
  }

  return {
    text: (text) => report(rewriteText(text, editor)),
    json: (text) => report(rewriteJson(text, editor)),
    response(body: string): Redacted {
      const { text, inserted } = rewriteResponse(body, editor);
      return report({ text, inserted: [...new Set(inserted)] });
    },
  };
}
