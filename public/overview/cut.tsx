// A list that is cut says so, and shows the rest when it is asked.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

const FIRST_ROWS = 8;

interface ShowMoreProps {
  count: number;
  /** How many of them a click shows. */
  step?: number;
  onClick(): void;
}

export function ShowMore({ count, step = count, onClick }: ShowMoreProps): VNode | null {
  if (count <= 0) return null;
  return (
    <button type="button" class="more" onClick={onClick}>
      Show {step < count ? `${step} of ${count}` : count} more
    </button>
  );
}

/** The first rows, and the button that goes under them. */
export function useFirstRows<Row>(rows: Row[]): [shown: Row[], more: VNode] {
  const [isWhole, setWhole] = useState(false);
  const shown = isWhole ? rows : rows.slice(0, FIRST_ROWS);
  return [shown, <ShowMore key="more" count={rows.length - shown.length} onClick={() => setWhole(true)} />];
}
