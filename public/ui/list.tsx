import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { keepPlace } from '../lib/address.ts';
import { isHandledElsewhere } from '../lib/keys.ts';

interface ListProps<Item> {
  label: string;
  items: readonly Item[];
  rowHeight: number;
  selected: string | undefined;
  keyOf(item: Item): string;
  /** Moves the address. The list has kept the place before it in the history. */
  onSelect(item: Item): void;
  /** Called when the last rows come into view. */
  onEnd?(): void;
  children(item: Item): ComponentChildren;
}

const SPARE_ROWS = 8;
/** Kept in view beyond the selected one. */
const ROWS_AHEAD = 1;

function stepFor(key: string, pageRows: number): number | undefined {
  const far = Number.POSITIVE_INFINITY;
  const forward = { j: 1, ArrowDown: 1, PageDown: pageRows, End: far, G: far };
  const back = { k: -1, ArrowUp: -1, PageUp: -pageRows, Home: -far, g: -far };
  return { ...forward, ...back }[key];
}

/** Draws only the rows in view, so its length costs nothing. */
export function List<Item>(props: ListProps<Item>): VNode {
  const { label, items, rowHeight, selected, keyOf, onSelect, onEnd, children } = props;
  const id = useId();
  const box = useRef<HTMLDivElement>(null);
  const shown = useRef(items);
  const [top, setTop] = useState(0);
  const rows = Math.ceil(innerHeight / rowHeight);
  const first = Math.max(0, Math.min(top, items.length - 1) - SPARE_ROWS);
  const last = Math.min(items.length, top + rows + SPARE_ROWS);
  const at = items.findIndex((item) => keyOf(item) === selected);

  // Rows that arrive above the reader must not push down what they are reading.
  useLayoutEffect(() => {
    const list = box.current;
    const was = Math.floor((list?.scrollTop ?? 0) / rowHeight);
    const anchor = shown.current[was];
    shown.current = items;
    if (!list?.scrollTop || anchor === undefined) return;
    const now = items.findIndex((item) => keyOf(item) === keyOf(anchor));
    if (now >= 0 && now !== was) list.scrollTop += (now - was) * rowHeight;
    setTop(Math.floor(list.scrollTop / rowHeight));
  }, [items]);

  useLayoutEffect(() => {
    const list = box.current;
    if (!list || at < 0) return;
    const highest = (at + 1 + ROWS_AHEAD) * rowHeight - list.clientHeight;
    const lowest = (at - ROWS_AHEAD) * rowHeight;
    const nearest = Math.min(lowest, Math.max(list.scrollTop, highest));
    const isFar = Math.abs(nearest - list.scrollTop) > (ROWS_AHEAD + 1) * rowHeight;
    list.scrollTop = isFar ? (highest + lowest) / 2 : nearest;
    setTop(Math.floor(list.scrollTop / rowHeight));
  }, [selected, at < 0]);

  useEffect(() => {
    if (last === items.length) onEnd?.();
  }, [last, items.length]);

  function choose(item: Item | undefined, steppingIn?: string): void {
    if (item === undefined) return;
    if (keyOf(item) !== selected) keepPlace(steppingIn);
    onSelect(item);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const step = stepFor(event.key, Math.floor((box.current?.clientHeight ?? 0) / rowHeight));
    if (step === undefined || isHandledElsewhere(event)) return;
    event.preventDefault();
    const item = items[Math.max(0, Math.min(items.length - 1, at + step))];
    choose(item, label);
  }

  function onClick({ target }: MouseEvent): void {
    const item = items[Number((target as Element).closest<HTMLElement>('[data-row]')?.dataset.row)];
    choose(item);
  }

  return (
    <div
      ref={box}
      class="list"
      role="listbox"
      tabIndex={0}
      data-column
      aria-label={label}
      aria-activedescendant={at >= first && at < last ? `${id}-${at}` : undefined}
      onKeyDown={onKeyDown}
      onClick={onClick}
      onScroll={({ currentTarget }) => setTop(Math.floor(currentTarget.scrollTop / rowHeight))}
    >
      <div style={{ height: `${items.length * rowHeight}px` }}>
        {items.slice(first, last).map((item, offset) => (
          <div
            key={keyOf(item)}
            id={`${id}-${first + offset}`}
            class="row"
            role="option"
            tabIndex={undefined}
            data-row={first + offset}
            aria-selected={first + offset === at}
            style={{ top: `${(first + offset) * rowHeight}px`, height: `${rowHeight}px` }}
          >
            {children(item)}
          </div>
        ))}
      </div>
    </div>
  );
}
