import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that lives outside any component, and redraws those that use it. */
export interface Cell<Value> {
  get(): Value;
  set(value: Value): void;
  use(): Value;
}

export function cell<Value>(initial: Value): Cell<Value> {
  let current = initial;
  const readers = new Set<(value: Value) => void>();
  return {
    get: () => current,
    set(value) {
      current = value;
      for (const redraw of readers) redraw(value);
    },
    use: function useCell() {
      const [, redraw] = useState(current);
      useLayoutEffect(() => {
        readers.add(redraw);
        return () => void readers.delete(redraw);
      }, []);
      return current;
    },
  };
}
