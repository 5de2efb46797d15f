import { useLayoutEffect, useState } from 'preact/hooks';

interface SharedState<Value> {
  get(): Value;
  set(value: Value): void;
  /** Returns the function that ends the subscription. */
  subscribe(listener: (value: Value) => void): () => void;
  use(): Value;
}

/** A value that lives outside any component, and redraws those that use it. */
export function sharedState<Value>(initial: Value): SharedState<Value> {
  let current = initial;
  const readers = new Set<(value: Value) => void>();
  function subscribe(listener: (value: Value) => void): () => void {
    readers.add(listener);
    return () => void readers.delete(listener);
  }
  return {
    subscribe,
    get: () => current,
    set(value: Value): void {
      current = value;
      for (const redraw of readers) redraw(value);
    },
    use: function useSharedState() {
      const [, redraw] = useState(current);
      useLayoutEffect(() => subscribe(redraw), []);
      return current;
    },
  };
}
