import { useEffect, useRef, useState } from 'preact/hooks';
import type { Step } from '#server/model/api/timeline.ts';

interface PlaybackOptions {
  /** In order of time. */
  steps: Step[];
  current: Step | undefined;
  speed: number;
  onReach(step: Step): void;
}

const TICK_MS = 40;

interface Playback {
  clock: number | undefined;
  toggle(): void;
  pause(): void;
}

/** Reaches each step when the recording did, or `speed` times as soon. */
export function usePlayback(options: PlaybackOptions): Playback {
  /** Where the recording's clock stands; undefined while paused. */
  const [clock, setClock] = useState<number>();
  const latest = useRef(options);
  latest.current = options;
  const isPlaying = clock !== undefined;

  useEffect(() => {
    if (clock === undefined) return;
    let at = clock;
    let before = performance.now();
    const timer = setInterval(() => {
      const { steps, current, speed, onReach } = latest.current;
      const now = performance.now();
      at += (now - before) * speed;
      before = now;
      const reached = steps.findLast((step) => step.at <= at);
      if (reached && reached !== current) onReach(reached);
      setClock(reached === steps.at(-1) ? undefined : at);
    }, TICK_MS);
    return () => clearInterval(timer);
  }, [isPlaying]);

  const { steps, current } = options;
  const start = current && current !== steps.at(-1) ? current : steps[0];
  return { clock, toggle: () => setClock(isPlaying ? undefined : start?.at), pause: () => setClock(undefined) };
}
