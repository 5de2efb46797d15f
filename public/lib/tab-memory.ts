// What is too small for the address, such as how far a pane is scrolled. It lasts as long as the browser's tab.
import type { RefObject } from 'preact';
import { useLayoutEffect } from 'preact/hooks';

export function remember(key: string, value: unknown): void {
  sessionStorage.setItem(key, JSON.stringify(value));
}

export function recall<Value>(key: string): Value | undefined {
  return JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? undefined;
}

/** Calls `act` now, and whenever the content of `box` changes, until the reader takes over. Returns a way to stop. */
export function untilTouched(box: HTMLElement, act: () => void): () => void {
  const changes = new MutationObserver(act);
  const listening = new AbortController();
  function stop(): void {
    changes.disconnect();
    listening.abort();
  }
  changes.observe(box, { childList: true, subtree: true });
  for (const type of ['wheel', 'pointerdown', 'keydown'])
    addEventListener(type, stop, { capture: true, signal: listening.signal });
  act();
  return stop;
}

/** Scrolls a box to where the reader left `place`, as its content loads. With no `place`, it does nothing. */
export function useKeptScroll(ref: RefObject<HTMLElement | null>, place: string | undefined): void {
  useLayoutEffect(() => {
    const box = ref.current;
    if (!box || place === undefined) return;
    const key = `scroll ${place}`;
    const top = recall<number>(key) ?? 0;
    box.scrollTo(0, top);
    const stop = top > 0 ? untilTouched(box, () => box.scrollTo(0, top)) : undefined;
    // A box whose content has gone is scrolled to the top, but not by the reader.
    const save = (): unknown => box.querySelector(':scope > .loading') ?? remember(key, box.scrollTop);
    box.addEventListener('scroll', save);
    return () => {
      stop?.();
      box.removeEventListener('scroll', save);
    };
  }, [place]);
}
