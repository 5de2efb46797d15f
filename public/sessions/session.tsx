// One run, under a heading that stays: its conversation, its model calls or its summary.
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { formatAddress } from '#server/model/api/address.ts';
import type { RunDetail, RunRow, TurnRow } from '#server/model/api/runs.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { plural } from '#server/model/format.ts';
import { patternOf, termsOf } from '#server/model/search-words.ts';
import { Conversation } from '../conversation/view.tsx';
import { ArmButton } from '../intercept/arming.tsx';
import { currentAddress, go, keepPlace, move } from '../lib/address.ts';
import { write } from '../lib/hub-state.ts';
import { seek, useKeys } from '../lib/keys.ts';
import { useGrowingList } from '../lib/resource.ts';
import { folderName, runTitle } from '../lib/words.ts';
import { copy, showToast } from '../ui/copy.tsx';
import { Choice, cycled, Money } from '../ui/parts.tsx';
import { KindTag, RunDot } from '../ui/run.tsx';
import { Loaded } from '../ui/states.tsx';
import { Sought } from '../ui/text.tsx';
import { hasFailed, laneKey } from './lanes.ts';
import { PARTS, type Part, partOf, readHit, showHit } from './place.ts';
import { Summary } from './summary.tsx';
import { ModelCalls, settledCount } from './turns.tsx';

function toggleStar({ id, starred }: RunRow): void {
  void write(`/runs/${id}/star`, { method: starred ? 'DELETE' : 'PUT' });
}

function showPart(part: Part): void {
  const address = currentAddress.get();
  if (part === partOf(address)) return;
  keepPlace();
  move({ part: part === 'conversation' ? undefined : part, turn: undefined, tab: undefined });
}

function toggleFollow(): void {
  const address = currentAddress.get();
  if (partOf(address) === 'summary') showPart('conversation');
  move({ follow: address.follow ? undefined : 'on' });
}

function Heading({ run, resume }: { run: RunDetail; resume: string | null }): VNode {
  const address = currentAddress.use();
  return (
    <header>
      <div class="line">
        <RunDot run={run} />
        <h2>{runTitle(run)}</h2>
        <KindTag run={run} />
        <span class="push" />
        {(run.live || address.follow) && (
          <button type="button" aria-pressed={address.follow !== undefined} onClick={toggleFollow}>
            Follow
          </button>
        )}
        {run.live && <ArmButton runId={run.id} />}
        <button
          type="button"
          aria-pressed={run.starred}
          title="Keep it from herdlens gc for good"
          onClick={() => toggleStar(run)}
        >
          {run.starred ? 'Starred' : 'Star'}
        </button>
        {resume && (
          <button type="button" title={`Copy: ${resume}`} onClick={() => copy(resume)}>
            Copy resume
          </button>
        )}
        <a class="button" href={formatAddress({ view: 'timeline', run: run.id })}>
          Timeline
        </a>
      </div>
      <div class="line">
        <Choice look="tabs" label="Parts of the session" options={PARTS} value={partOf(address)} onChange={showPart} />
        <span class="clip figure second">{joinFacts(run.agent, run.model, folderName(run.cwd), run.branch)}</span>
        <Money of={run} />
      </div>
    </header>
  );
}

function usesCapability({ calls }: TurnRow): boolean {
  return calls.some(({ kind }) => ['subagent', 'skill', 'mcp'].includes(kind));
}

/** The keys that go to the next or the previous turn of some kind, going round. */
function useJumps(runId: string, all: TurnRow[] | undefined): void {
  const jump = (what: string, by: 1 | -1, passes: (turn: TurnRow) => boolean) => () => {
    if (!all) return;
    const address = currentAddress.get();
    const isInCalls = partOf(address) === 'calls';
    const turns = isInCalls && address.lane ? all.filter(({ lane }) => laneKey(lane) === address.lane) : all;
    const atId = isInCalls ? Number(address.turn) : readHit(address.hit)?.turnId;
    const at = turns.findIndex(({ id }) => id === atId);
    const turn = seek(turns, at, by, passes) ?? seek(turns, -1, by, passes);
    if (!turn || turn === turns[at]) return showToast(`There is no ${turn ? 'other ' : ''}${what}.`);
    keepPlace('jumps');
    if (isInCalls) return move({ turn: String(turn.id), follow: undefined });
    const opening = turns.findLast(({ seq, promptNumber }) => seq <= turn.seq && promptNumber !== null);
    showHit(
      runId,
      { turnId: turn.id, half: 'reply' },
      turn.lane.kind === 'main' ? (opening?.promptNumber ?? null) : null,
    );
  };
  useKeys({
    e: ['failure', jump('failure', 1, hasFailed)],
    E: ['failure', jump('failure', -1, hasFailed)],
    m: ['MCP, skill, subagent', jump('call to MCP, a skill or a subagent', 1, usesCapability)],
    M: ['MCP, skill, subagent', jump('call to MCP, a skill or a subagent', -1, usesCapability)],
  });
}

export function Session({ run }: { run: RunDetail }): VNode {
  const address = currentAddress.use();
  const { mark } = address;
  const part = partOf(address);
  const turns = useGrowingList<TurnRow>(`/runs/${run.id}/turns`, run.revision, settledCount);
  const selected = turns.data?.find(({ id }) => String(id) === address.turn);
  const resume = run.sessions.find(({ id }) => id === selected?.sessionId)?.resume ?? run.resume;
  const sought = useMemo(() => (mark?.trim() ? [mark, ...termsOf(mark)].map(patternOf) : []), [mark]);
  useKeys({
    v: ['conversation, calls, summary', () => showPart(cycled(PARTS, part, 1))],
    f: ['follow', toggleFollow],
    t: ['timeline', () => go({ view: 'timeline', run: run.id, seq: selected?.seq.toString() })],
    s: ['star', () => toggleStar(run)],
    r: ['copy resume', () => (resume ? copy(resume) : showToast('This run has no session to resume.'))],
  });
  useJumps(run.id, turns.data);
  return (
    <div class="detail session">
      <Heading run={run} resume={resume} />
      {run.gaps > 0 && (
        <p class="callout warn">This recording has {plural(run.gaps, 'gap')}. The timeline says where.</p>
      )}
      <Sought.Provider value={sought}>
        {part === 'conversation' ? (
          <Conversation run={run} />
        ) : (
          <Loaded of={turns}>
            {(all) => (part === 'calls' ? <ModelCalls run={run} turns={all} /> : <Summary run={run} turns={all} />)}
          </Loaded>
        )}
      </Sought.Provider>
    </div>
  );
}
