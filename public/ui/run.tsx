import type { VNode } from 'preact';
import type { RunRow } from '#server/model/api/runs.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { formatTime, plural } from '#server/model/format.ts';
import { formatClock, useNow } from '../lib/clock.tsx';
import { useLaunchExample } from '../lib/hub-state.ts';
import { folderName, runTitle } from '../lib/words.ts';
import { Money, Tag } from './parts.tsx';
import { Empty } from './states.tsx';

/** With less than this left, a prompt cache is about to run out. */
export const CACHE_WARNING_MS = 60_000;

const KIND_WORDS: Partial<Record<RunRow['kind'], string>> = {
  fork: 'fork',
  replay: 'replay',
  transcript: 'imported',
  trace: 'trace',
  pane: 'files only',
};

export function RunDot({ run: { live, exitCode } }: { run: RunRow }): VNode {
  const [tone, words] = live ? ['live', 'Live'] : exitCode ? ['high', `Exit ${exitCode}`] : ['ended', 'Ended'];
  return <i class={`dot ${tone}`} role="img" title={words} aria-label={words} />;
}

export function KindTag({ run }: { run: RunRow }): VNode | null {
  return KIND_WORDS[run.kind] ? <Tag>{KIND_WORDS[run.kind]}</Tag> : null;
}

export function RunHeading({ run }: { run: RunRow }): VNode {
  return (
    <div class="line">
      <RunDot run={run} />
      <h2>{runTitle(run)}</h2>
      <KindTag run={run} />
      <span class="dim">
        {joinFacts(run.agent, folderName(run.project), formatTime(run.startedAt), plural(run.countedTurns, 'turn'))} ·{' '}
        <Money of={run} />
      </span>
    </div>
  );
}

export function CacheClock({ coldAt }: { coldAt: number }): VNode {
  const left = coldAt - useNow(1000);
  return (
    <span class={left > 0 && left < CACHE_WARNING_MS ? 'high' : undefined}>
      {left > 0 ? formatClock(left) : 'cold'}
    </span>
  );
}

export function NoRuns(): VNode {
  const why = `Start an agent with ${useLaunchExample()}. Sessions that you start without herdlens appear here too, from their transcripts.`;
  return <Empty title="Nothing is recorded yet" why={why} />;
}
