import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { RunRow } from '#server/model/api/runs.ts';
import { LAYERS, type RunCheckpoints, type Step } from '#server/model/api/timeline.ts';
import { currentAddress, keepPlace, move } from '../lib/address.ts';
import { formatClock } from '../lib/clock.tsx';
import { seek, useKeys } from '../lib/keys.ts';
import { useResource } from '../lib/resource.ts';
import { showToast } from '../ui/copy.tsx';
import { Choice, cycled } from '../ui/parts.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { CheckpointBar, checkpointsByRow } from './checkpoint.tsx';
import { Inspector } from './event.tsx';
import { usePlayback } from './playback.ts';
import { LAYER_TONES, StepList, useSteps } from './steps.tsx';
import { type Mark, nearest, type Track, Tracks } from './tracks.tsx';

interface TimelineProps {
  run: RunRow;
  isSaved?: boolean;
}

const SPEEDS = { 1: '1×', 4: '4×', 16: '16×', 64: '64×' } as Record<string, string>;
/** The shortest stretch that the tracks can be zoomed to. */
const LEAST_SPAN_MS = 50;
/** How far a wheel turns to double the zoom. */
const WHEEL_PIXELS = 200;

function markOf({ since, at, failed }: Step): Mark {
  return { from: since ?? at, to: at, failed };
}

function matching(steps: Step[], hidden: string[], words: string): Step[] {
  const wanted = words.trim().toLowerCase();
  const has = ({ kind, label, detail }: Step): boolean => `${kind} ${label} ${detail}`.toLowerCase().includes(wanted);
  return steps.filter((step) => !hidden.includes(step.layer) && has(step));
}

function LayerFilter({ all, hidden }: { all: Step[]; hidden: string[] }): ComponentChildren {
  const layers = useMemo(() => LAYERS.filter((layer) => all.some((step) => step.layer === layer)), [all]);
  return layers.map((layer) => {
    const isShown = !hidden.includes(layer);
    const toggled = isShown ? [...hidden, layer] : hidden.filter((each) => each !== layer);
    return (
      <button
        type="button"
        key={layer}
        class="chip"
        aria-pressed={isShown}
        onClick={() => move({ hide: toggled.join() })}
      >
        <i class={`dot ${LAYER_TONES[layer]}`} />
        {layer}
      </button>
    );
  });
}

function Player({ run, all, isSaved }: TimelineProps & { all: Step[] }): VNode {
  const { hide = '', q = '', seq } = currentAddress.use();
  const hidden = hide.split(',').filter(Boolean);
  const found = useMemo(() => matching(all, hidden, q), [all, hide, q]);
  const current =
    all.find((step) => String(step.seq) === seq) ?? found.find(({ turnId }) => turnId !== null) ?? found[0];
  // A checkpoint that the reader has jumped to is listed for as long as they stay, even if a filter hides its row.
  const [jumpedTo, setJumpedTo] = useState<Step>();
  useLayoutEffect(() => setJumpedTo(undefined), [hide, q]);
  const visiting = jumpedTo === current && current;
  const steps = useMemo(() => {
    const listed = new Set(found);
    return visiting ? all.filter((step) => step === visiting || listed.has(step)) : found;
  }, [found, visiting]);
  const checkpoints = useResource<RunCheckpoints>(`/runs/${run.id}/checkpoints`, run.revision).data;
  const checkpointRows = useMemo(() => checkpoints && checkpointsByRow(checkpoints), [checkpoints]);
  const filter = useRef<HTMLInputElement>(null);
  const [speed, setSpeed] = useState('1');
  const [zoom, setZoom] = useState(1);
  const origin = all[0]?.at ?? run.startedAt;
  const length = (all.at(-1)?.at ?? origin) - origin;
  const mostZoom = Math.max(1, length / LEAST_SPAN_MS);
  const zoomBy = (factor: number): void => setZoom((now) => Math.max(1, Math.min(mostZoom, now * factor)));

  const show = (step: Step): void => move({ seq: String(step.seq) });
  const playback = usePlayback({ steps, current, speed: Number(speed), onReach: show });
  function select(step: Step | undefined): void {
    playback.pause();
    if (step) show(step);
  }
  function jump(by: 1 | -1, to: 'failure' | 'checkpoint'): void {
    const isFailure = (step: Step): boolean => step.failed === true && found.includes(step);
    const isCheckpoint = (step: Step): boolean => checkpointRows?.has(step.seq) === true;
    const next = seek(all, current ? all.indexOf(current) : -1, by, to === 'failure' ? isFailure : isCheckpoint);
    if (next) keepPlace(to);
    else showToast(`No ${to} ${by > 0 ? 'after' : 'before'} this step`);
    setJumpedTo(next ?? jumpedTo);
    select(next);
  }
  useKeys({
    ' ': ['play', playback.toggle],
    s: ['speed', () => setSpeed(cycled(SPEEDS, speed, 1))],
    e: ['failure', () => jump(1, 'failure')],
    E: ['failure', () => jump(-1, 'failure')],
    c: ['checkpoint', () => jump(1, 'checkpoint')],
    C: ['checkpoint', () => jump(-1, 'checkpoint')],
    '+': ['zoom', () => zoomBy(2)],
    '-': ['zoom', () => zoomBy(1 / 2)],
    '/': ['filter', () => filter.current?.focus()],
  });

  const stepsIn = (name: string): Step[] => found.filter(({ layer }) => layer === name);
  const trackOf = (name: Step['layer']): Track => ({ name, tone: LAYER_TONES[name], marks: stepsIn(name).map(markOf) });
  const tracks = useMemo(() => LAYERS.map(trackOf).filter(({ marks }) => marks.length > 0), [found]);
  const cursor = playback.clock ?? current?.at ?? origin;
  const from = Math.max(origin, Math.min(cursor - length / zoom / 2, origin + length - length / zoom));

  return (
    <>
      <div class="toolbar player">
        <button type="button" class="primary play" onClick={playback.toggle}>
          {playback.clock === undefined ? 'Play' : 'Pause'}
        </button>
        <Choice label="Speed" options={SPEEDS} value={speed} onChange={setSpeed} />
        <span class="figure">
          {formatClock(cursor - origin)} <span class="dim">/ {formatClock(length)}</span>
        </span>
        <fieldset class="segments" aria-label="Zoom">
          <button type="button" aria-label="Zoom out" disabled={zoom <= 1} onClick={() => zoomBy(1 / 2)}>
            −
          </button>
          <button type="button" aria-label="Zoom in" disabled={zoom >= mostZoom} onClick={() => zoomBy(2)}>
            +
          </button>
        </fieldset>
        <span class="push" />
        <LayerFilter all={all} hidden={hidden} />
        <input
          ref={filter}
          type="search"
          placeholder="Filter"
          aria-label="Filter events"
          value={q}
          onInput={({ currentTarget }) => move({ q: currentTarget.value })}
        />
      </div>
      <Tracks
        tracks={tracks}
        origin={origin}
        from={from}
        cursor={cursor}
        to={from + length / zoom}
        onWheel={({ deltaY }) => zoomBy(2 ** (-deltaY / WHEEL_PIXELS))}
        onPick={(at, { name }) => select(nearest(stepsIn(name), at, markOf))}
      />
      <div class="columns halves">
        <div class="column">
          {steps.length === 0 ? (
            <Empty title="No event matches" />
          ) : (
            <StepList
              label="Events"
              steps={steps}
              origin={origin}
              checkpoints={checkpointRows}
              selected={current?.seq.toString()}
              onSelect={select}
            />
          )}
        </div>
        {current && <Inspector run={run} step={current} isSaved={isSaved} />}
      </div>
      {/* The reader of a saved file has no such run, so no command would work. */}
      {checkpoints && current && !isSaved && (
        <CheckpointBar runId={run.id} steps={all} step={current} of={checkpoints} />
      )}
    </>
  );
}

export function Timeline({ run, isSaved }: TimelineProps): VNode {
  return <Loaded of={useSteps(run)}>{(all) => <Player key={run.id} run={run} all={all} isSaved={isSaved} />}</Loaded>;
}
