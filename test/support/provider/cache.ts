// A prompt cache that matches by prefix, as the vendors document it. It shares no code with server/insights.
//
// Messages: tools, then system, then messages. A prefix is written only at a `cache_control` mark, and is looked for up to
// 20 blocks before each mark. It lasts for the mark's `ttl` from its last use.
// Responses and Chat: every prefix is written, free of charge, and is read in steps of 128 tokens.
import { createHash } from 'node:crypto';
import { blocksOf } from './signatures.ts';

/** Some models need more. */
const LEAST_TOKENS = 1024;
const LOOK_BACK = 20;
const STEP_TOKENS = 128;
const LIFETIMES_MS = { '5m': 300_000, '1h': 3_600_000 };

function partsOf({ api, body, history }) {
  if (api !== 'messages') return [body.tools, body.instructions, ...history.map(({ id, status, ...item }) => item)];
  return [
    ...(body.tools ?? []).filter((tool) => !tool.defer_loading),
    ...blocksOf(body.system).filter(({ text }) => !text.startsWith('x-anthropic-billing')),
    ...history.flatMap(({ role, content }) => blocksOf(content).map((block) => ({ role, ...block }))),
  ];
}

/** Each part, as the prefix that ends with it. */
function prefixesOf(turn) {
  const hash = createHash('sha1').update(`${turn.body.model} ${turn.body.prompt_cache_key}`);
  let length = 0;
  return partsOf(turn).map((part, index, all) => {
    const { cache_control: own, ...content } = typeof part === 'string' ? { part } : { ...part };
    const text = JSON.stringify(content);
    length += text.length;
    const mark = own ?? (index === all.length - 1 ? turn.body.cache_control : undefined);
    const tokens = Math.min(turn.promptTokens, Math.floor(length / 4));
    return { key: hash.update(text).copy().digest('hex'), tokens, ttl: mark && (mark.ttl ?? '5m') };
  });
}

/** Returns a function that gives a request's cached tokens, and leaves its prefixes in the cache. */
export function createPrefixCache(now = Date.now) {
  const entries = new Map();
  const keep = ({ key }, ttl) => entries.set(key, { ttl, until: now() + LIFETIMES_MS[ttl] });
  const isKept = ({ key }) => entries.get(key)?.until > now();

  function useMarked(prefixes) {
    const isSought = (index) => prefixes.slice(index, index + LOOK_BACK).some(({ ttl }) => ttl);
    const hit = prefixes.findLast((prefix, index) => isSought(index) && isKept(prefix));
    if (hit) keep(hit, entries.get(hit.key).ttl);
    const used = { cacheRead: hit?.tokens ?? 0, cacheWrite5m: 0, cacheWrite1h: 0 };
    let end = used.cacheRead;
    for (const prefix of prefixes.filter(({ ttl }) => ttl)) {
      keep(prefix, prefix.ttl);
      used[`cacheWrite${prefix.ttl}`] += Math.max(0, prefix.tokens - end);
      end = Math.max(end, prefix.tokens);
    }
    return used;
  }

  function useAutomatic(prefixes) {
    const shared = prefixes.findLast(isKept)?.tokens ?? 0;
    for (const prefix of prefixes) keep(prefix, '5m');
    return { cacheRead: shared - (shared % STEP_TOKENS), cacheWrite5m: 0, cacheWrite1h: 0 };
  }

  return (turn) => {
    const prefixes = prefixesOf(turn).filter(({ tokens }) => tokens >= LEAST_TOKENS);
    return turn.api === 'messages' ? useMarked(prefixes) : useAutomatic(prefixes);
  };
}

/** A cache that never misses: all before the model's last reply is read, whoever answered it, and however long ago. */
export function useUnfailingCache({ api, promptTokens, cachedTokens }) {
  const written = api === 'messages' ? Math.max(0, promptTokens - cachedTokens - 4) : 0;
  return { cacheRead: cachedTokens, cacheWrite5m: written, cacheWrite1h: 0 };
}
