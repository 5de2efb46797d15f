import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Page } from '#server/model/api/runs.ts';
import { codeOf, messageOf } from '#server/model/error.ts';
import { sharedState } from './shared-state.ts';
import { fetchApi, withQuery } from './source.ts';

/** Neither field is set while it first loads. */
export interface Resource<Data> {
  data?: Data;
  error?: string;
}

/** Rises whenever the store has changed, and each minute, since "today" and "the last 30 days" move by themselves. */
export const changes = sharedState(0);
/** Rises to make everything load again, as after a lost connection. */
export const reloadCount = sharedState(0);

const PAGE_SIZE = 1000;
const QUICK_MS = 50;
const REST_FACTOR = 5;
const LONGEST_REST_MS = 30_000;

/** A slow report waits before it loads again, so that busy agents do not keep the hub working on it. */
function rest(tookMs: number): Promise<void> {
  const ms = Math.min(LONGEST_REST_MS, (tookMs - QUICK_MS) * REST_FACTOR);
  return ms > 0 ? new Promise((resolve) => setTimeout(resolve, ms)) : Promise.resolve();
}

/** One load at a time. The old data is shown meanwhile. */
function useLoad<Data>(
  path: string | null,
  version: unknown,
  load: (path: string, old?: Data) => Promise<Data>,
  pages?: number,
): Resource<Data> {
  const [state, setState] = useState<Resource<Data> & { path?: string }>({});
  const latest = useRef({ load, refresh: (): void => {} });
  latest.current.load = load;
  const followsStore = version === undefined;
  const restart = [path, followsStore, pages, reloadCount.use()];

  useLayoutEffect(() => {
    let data = state.path === path ? state.data : undefined;
    let queued = 0;
    let isCurrent = true;
    async function drain(from: string): Promise<void> {
      for (; queued > 0 && isCurrent; queued--) {
        const startedAt = performance.now();
        let error: string | undefined;
        try {
          data = await latest.current.load(from, data);
        } catch (failure) {
          // What was read stays readable while the hub is away.
          if (codeOf(failure) !== 'offline') data = undefined;
          error = messageOf(failure);
        }
        if (isCurrent) setState({ path: from, data, error });
        if (followsStore) await rest(performance.now() - startedAt);
      }
    }
    latest.current.refresh = () => {
      if (path !== null && queued < 2 && ++queued === 1) void drain(path);
    };
    const unsubscribe = followsStore ? changes.subscribe(latest.current.refresh) : undefined;
    return () => {
      isCurrent = false;
      unsubscribe?.();
    };
  }, restart);
  useLayoutEffect(() => latest.current.refresh(), [version, ...restart]);

  return state.path === path ? state : {};
}

/**
 * With no `version`, it loads again whenever the store changes. With one, such as a run's revision, it loads again only
 * when that changes, so `null` suits what cannot change. The hooks below take a `version` in the same way.
 */
export function useResource<Data>(path: string | null, version?: unknown): Resource<Data> {
  return useLoad<Data>(path, version, (from) => fetchApi(from));
}

async function readPages<Item>(path: string, first: string | null, pages: number, limit: number): Promise<Page<Item>> {
  const read: Page<Item> = { items: [], next: first };
  for (let count = 0; count === 0 || (count < pages && read.next !== null); count++) {
    const page = await fetchApi<Page<Item>>(withQuery(path, { after: read.next, limit }));
    read.items.push(...page.items);
    read.next = page.next;
  }
  return read;
}

/** The first pages of a list, and one more each time that `more` is called. */
export function usePages<Item>(
  path: string | null,
  version?: unknown,
  limit = PAGE_SIZE,
): Resource<Page<Item>> & { more(): void } {
  const [pages, setPages] = useState(1);
  useEffect(() => setPages(1), [path]);
  const resource = useLoad(path, version, (from) => readPages<Item>(from, null, pages, limit), pages);
  const { data } = resource;
  return { ...resource, more: () => data?.next && data.items.length >= pages * limit && setPages(pages + 1) };
}

/** All of a list that grows at its end. `settled` says how many of the items at hand can no longer change. */
export function useGrowingList<Item extends { seq: number }>(
  path: string | null,
  version: unknown,
  settled: (items: Item[]) => number,
): Resource<Item[]> {
  return useLoad<Item[]>(path, version, async (from, old = []) => {
    const kept = old.slice(0, settled(old));
    const after = kept.at(-1)?.seq.toString() ?? null;
    const { items } = await readPages<Item>(from, after, Number.POSITIVE_INFINITY, PAGE_SIZE);
    return kept.concat(items);
  });
}
