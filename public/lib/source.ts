import { HerdlensError } from '#server/model/error.ts';
import { sharedState } from './shared-state.ts';

/** Answers a path of the API: from the hub, or from what a saved file holds. */
export type Source = (path: string, init?: RequestInit) => Promise<unknown>;

/** The browser's. The hub counts days in it, so that every figure for "today" agrees, also through `ssh -L`. */
export const TIMEZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

function failAsOffline(): never {
  throw new HerdlensError('offline', 'The hub does not answer. Run `herdlens open` to start it again.');
}

async function askHub(path: string, init?: RequestInit): Promise<unknown> {
  const response = await fetch(`/api/v1${path}`, init).catch(failAsOffline);
  const body = await response.json().catch(failAsOffline);
  if (!response.ok) throw new HerdlensError(body.error.code, body.error.message);
  return body;
}

export const source = sharedState<Source>(askHub);

export function fetchApi<Result>(path: string, init?: RequestInit): Promise<Result> {
  return source.get()(path, init) as Promise<Result>;
}

export function withQuery(path: string, query: Record<string, string | number | null | undefined>): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value == null ? [] : [[name, String(value)]]));
  return given.length === 0 ? path : `${path}${path.includes('?') ? '&' : '?'}${new URLSearchParams(given)}`;
}
