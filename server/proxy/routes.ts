import { type Header, headerValue, type Provider } from '../model/http.ts';

/** One rule for where calls go. The first that fits wins. */
export interface Route {
  /** Whole segments at the start of the path that follows the recorder's base URL; empty for any path. */
  prefix: string;
  /** A header that the request must have, in lower case. */
  when?: string;
  /** The URL that takes the prefix's place. */
  upstream: string;
  provider: Provider | null;
}

export interface Destination {
  url: URL;
  /** The path to record: what followed the recorder's base URL. */
  path: string;
  provider: Provider | null;
}

function isUnder(path: string, prefix: string): boolean {
  return path.startsWith(prefix) && /^([/?]|$)/.test(path.slice(prefix.length));
}

export function findDestination(
  routes: readonly Route[],
  path: string,
  headers: readonly Header[],
): Destination | undefined {
  const route = routes.find(
    ({ prefix, when }) => isUnder(path, prefix) && (!when || headerValue(headers, when) !== undefined),
  );
  if (!route) return undefined;
  const base = new URL(route.upstream);
  const url = new URL(base.origin + base.pathname.replace(/\/$/, '') + path.slice(route.prefix.length));
  if (base.search) url.search = [base.search, url.search.slice(1)].filter(Boolean).join('&');
  return { url, path, provider: route.provider };
}
