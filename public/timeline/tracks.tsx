import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { formatClock } from '../lib/clock.tsx';
import { percent } from '../lib/words.ts';

export interface Mark {
  from: number;
  to: number;
  failed?: boolean;
}

export interface Track {
  name: string;
  tone: string;
  marks: Mark[];
}

interface TracksProps {
  tracks: Track[];
  /** The time that the clock counts from. */
  origin: number;
  /** The stretch in view. */
  from: number;
  to: number;
  cursor?: number;
  onPick(at: number, track: Track): void;
  onWheel?(event: WheelEvent): void;
}

const WIDTH = 1000;
const LEAST_WIDTH = 2;
const TICKS_MS = [
  0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 86_400,
].map((seconds) => seconds * 1000);
const MOST_TICKS = 8;

/** One path for all of a track's marks, as thousands of elements would be slow. */
function outline(marks: Mark[], from: number, span: number): string {
  const x = (at: number): number => Math.round(((at - from) / span) * (WIDTH - LEAST_WIDTH) * 10) / 10;
  const inView = marks.filter((mark) => mark.to >= from && mark.from <= from + span);
  return inView
    .map((mark) => `M${x(mark.from)} 0h${Math.max(LEAST_WIDTH, x(mark.to) - x(mark.from) - 1)}v1H${x(mark.from)}z`)
    .join('');
}

function ticksOf(start: number, span: number): { at: number; label: string }[] {
  const step = TICKS_MS.find((ms) => span / ms <= MOST_TICKS) ?? span / MOST_TICKS;
  const first = Math.ceil(start / step) * step;
  const decimals = step < 100 ? 2 : Number(step < 1000);
  return Array.from({ length: MOST_TICKS + 1 }, (_, index) => first + index * step)
    .filter((at) => at < start + span * 0.95)
    .map((at) => ({ at, label: formatClock(at) + ((at % 1000) / 1000).toFixed(decimals).slice(1) }));
}

/** Rows of marks on one clock. The list beside it offers the same choices to the keyboard. */
export function Tracks({ tracks, origin, from, to, cursor, onPick, onWheel }: TracksProps): VNode {
  const span = Math.max(1, to - from);
  const paths = useMemo(
    () =>
      tracks.map(({ marks }) => [marks, marks.filter(({ failed }) => failed)].map((some) => outline(some, from, span))),
    [tracks, from, span],
  );
  function pick({ currentTarget, clientX }: PointerEvent, track: Track): void {
    const { left, width } = (currentTarget as Element).getBoundingClientRect();
    onPick(from + ((clientX - left) / width) * span, track);
  }
  return (
    <div class="tracks">
      <div class="names">
        {tracks.map(({ name }, index) => (
          <span key={index} class="clip" title={name}>
            {name}
          </span>
        ))}
      </div>
      <div class="lanes" onWheel={onWheel}>
        {tracks.map((track, index) => (
          <svg
            key={index}
            class={track.tone}
            viewBox={`0 0 ${WIDTH} 1`}
            preserveAspectRatio="none"
            role="img"
            aria-label={track.name}
            onPointerDown={(event) => pick(event, track)}
          >
            <path d={paths[index]?.[0]} />
            <path class="high" d={paths[index]?.[1]} />
          </svg>
        ))}
        <div class="ticks">
          {ticksOf(from - origin, span).map(({ at, label }) => (
            <span key={at} style={{ left: percent((origin + at - from) / span) }}>
              {label}
            </span>
          ))}
        </div>
        {cursor !== undefined && <i class="cursor" style={{ left: percent((cursor - from) / span) }} />}
      </div>
    </div>
  );
}

/** The item whose mark is under a time, or else nearest to it. */
export function nearest<Item>(items: Item[], at: number, markOf: (item: Item) => Mark): Item | undefined {
  const distance = (item: Item): number => Math.max(0, markOf(item).from - at, at - markOf(item).to);
  return items.reduce((best, item) => (best && distance(best) <= distance(item) ? best : item), items[0]);
}
