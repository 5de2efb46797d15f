// What is too small for the address, such as how far a pane is scrolled. It lasts as long as the browser's tab.
import type { RefObject } from 'preact';
import { useLayoutEffect, useMemo, useReducer } from 'preact/hooks';

export function remember(key: string, value: unknown): void {
  sessionStorage.setItem(key, JSON.stringify(value));
}

export function recall<Value>(key: string): Value | undefined {
  return JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? undefined;
}

/** State that is found as it was left, by whoever uses the same `key`. With no key, it is the component's own. */
export function useRemembered<Value>(key: string | undefined, initial: Value): [Value, (value: Value) => void] {
  const held = useMemo(() => ({ value: (key === undefined ? undefined : recall<Value>(key)) ?? initial }), [key]);
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  function set(value: Value): void {
    held.value = value;
    if (key !== undefined) remember(key, value);
    redraw();
  }
  return [held.value, set];
}

/** Calls `act` now, and whenever the content of `box` changes. Returns a way to stop. */
export function onContentChange(box: HTMLElement, act: () => void): () => void {
  const changes = new MutationObserver(act);
  changes.observe(box, { childList: true, subtree: true, characterData: true });
  act();
  return () => changes.disconnect();
}

export function forgetScroll(place: string): void {
  sessionStorage.removeItem(`scroll ${place}`);
}

const ROOM_ABOVE_START = 12;

/** Where `box` must be scrolled to for the first of `starts` that it holds. A mark is put in the middle. */
function topFor(box: HTMLElement, starts: readonly string[]): number {
  const start = starts.map((selector) => box.querySelector(selector)).find(Boolean);
  if (!start) return 0;
  const room = start.matches('mark') ? box.clientHeight / 2 : ROOM_ABOVE_START;
  return box.scrollTop + start.getBoundingClientRect().top - box.getBoundingClientRect().top - room;
}

/**
 * Scrolls a box to where the reader left `place`, or else to one of the selectors in `starts`. It stays there while
 * its content loads, until the reader takes over.
 */
export function useKeptScroll(
  ref: RefObject<HTMLElement | null>,
  place?: string,
  starts: readonly string[] = [],
): void {
  useLayoutEffect(() => {
    const box = ref.current;
    if (!box || place === undefined) return;
    const key = `scroll ${place}`;
    const kept = recall<number>(key);
    let steeredTo: number | undefined;
    const stop = onContentChange(box, () => {
      box.scrollTo(0, kept ?? topFor(box, starts));
      steeredTo = box.scrollTop;
    });
    function onScroll(this: HTMLElement): void {
      if (this.scrollTop === steeredTo) return;
      steeredTo = undefined;
      stop();
      remember(key, this.scrollTop);
    }
    const listening = new AbortController();
    box.addEventListener('scroll', onScroll, listening);
    for (const type of ['wheel', 'pointerdown', 'keydown']) box.addEventListener(type, stop, listening);
    return () => {
      stop();
      listening.abort();
    };
  }, [place]);
}
