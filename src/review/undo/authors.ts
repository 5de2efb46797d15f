// Whether a change that a run's snapshots found was its agent's, judged by the calls that were running at the time.
import { join } from 'node:path';
import { writesOnlyWhatItNames } from '#server/claims/commands.ts';
import type { EventOf } from '#server/model/event.ts';
import { type Run, TRANSCRIPT_QUIET_MS } from '#server/model/run.ts';
import type { ToolCall } from '#server/model/tool.ts';
import { stepsOfCall } from '#server/prompts/checks.ts';
import type { PromptSpan } from '#server/prompts/spans.ts';
import { latestTime } from '#server/snapshots/capture/times.ts';
import { isWithin, realPath } from '#server/snapshots/paths.ts';
import { readEvents } from '#server/store/events.ts';
import { runsInFolders } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';
import { callsRunningDuring } from '#server/store/tool-calls.ts';
import { getTurn } from '#server/store/turns.ts';
import { inputHolds, writesPath } from '../changing-call.ts';

export type Change = EventOf<'fs.change'>;

/** Gives the reason to think that somebody else made a change, if there is one. */
export type Doubt = (change: Change) => string | undefined;

interface Writer {
  run: Run;
  call: ToolCall;
  /** From when its answer began to call tools until its result was sent. */
  from: number;
  to: number;
  /** It is a command, such as `cat` or `rm a`, that cannot have changed a file that it does not name. */
  isLiteral: boolean;
}

export const NOT_THE_AGENT = 'you or another program changed it during the prompt';

function endOf({ kind, endedAt, lastActiveAt }: Run): number {
  return kind === 'transcript' || kind === 'pane' ? lastActiveAt + TRANSCRIPT_QUIET_MS : (endedAt ?? Infinity);
}

function isLiteral(store: Store, call: ToolCall): boolean {
  const steps = call.kind === 'shell' ? stepsOfCall(store, call) : [];
  // A step with no input has only the call's summary, which may be cut short.
  return steps.length > 0 && steps.every(({ input, command }) => input && command && writesOnlyWhatItNames(command));
}

function writersIn(store: Store, run: Run, from: number, to: number): Writer[] {
  return callsRunningDuring(store, run.id, from, to).map((call) => {
    const turn = getTurn(store, call.turnId);
    const firstCall = turn?.phases.find(({ activity }) => activity.startsWith('tool:'));
    const began = turn && firstCall ? turn.startedAt + firstCall.atMs : Math.min(call.at, turn?.endedAt ?? call.at);
    return { run, call, from: began, to: call.result?.at ?? endOf(run), isLiteral: isLiteral(store, call) };
  });
}

function mayWriteAnyFile({ call }: Writer): boolean {
  return call.kind !== 'edit' || call.paths.length === 0 || call.others.length > 0;
}

export function otherRunsIn(store: Store, run: Run, root: string, since: number): Run[] {
  const isHere = ({ cwd, checkout }: Pick<Run, 'cwd' | 'checkout'>): boolean =>
    isWithin(root, realPath(cwd)) && !(realPath(checkout) !== root && isWithin(root, realPath(checkout)));
  return runsInFolders(store, isHere).filter(
    (other) =>
      other.id !== run.id &&
      endOf(other) >= since &&
      !(other.kind === 'transcript' && other.sessionId === run.sessionId),
  );
}

/** When an unrecorded agent was at work, by the snapshots at the start and the end of each of its spells. */
function spellsOf(store: Store, run: Run): { runId: string; from: number; to: number }[] {
  if (run.kind !== 'pane') return [];
  const edges = readEvents(store, run.id, { kinds: ['fs.snapshot'] });
  return edges.flatMap(({ at }, index) =>
    index % 2 === 0 ? { runId: run.id, from: at, to: edges[index + 1]?.at ?? at } : [],
  );
}

export function doubtsIn(store: Store, run: Run, span: PromptSpan, root: string, until: number): Doubt {
  const ownCalls = new Set(span.calls.map(({ seq }) => seq));
  const own = writersIn(store, run, span.at, until).filter(({ call }) => ownCalls.has(call.seq));
  const otherRuns = otherRunsIn(store, run, root, span.at);
  const spells = otherRuns.flatMap((other) => spellsOf(store, other));
  const others = otherRuns.flatMap((other) => writersIn(store, other, span.at, until));
  const mentions = new Map<string, boolean>();

  function holds({ call }: Writer, text: string): boolean {
    const key = `${call.runId} ${call.seq} ${text}`;
    if (!mentions.has(key)) mentions.set(key, inputHolds(store, call, text));
    return mentions.get(key) === true;
  }

  return ({ path, from = path, status, at, turnId }) => {
    const paths = [...new Set([path, from])];
    const isRunning = (writer: Pick<Writer, 'from' | 'to'>): boolean =>
      writer.from <= latestTime(at) && at <= writer.to;
    const edits = ({ call, run: { cwd } }: Writer): boolean =>
      paths.some((one) => writesPath(call, cwd, join(root, one)));
    const names = (writer: Writer): boolean => paths.some((one) => holds(writer, one.split('/').at(-1) ?? one));
    const namesFolder = (writer: Writer): boolean =>
      paths.some((one) => one.split('/').some((name) => holds(writer, name)));
    const isAble = (writer: Writer): boolean => {
      const { call } = writer;
      if (!mayWriteAnyFile(writer)) return isRunning(writer) && edits(writer);
      // The files of a folder that was moved keep their old times.
      if (!isRunning(writer)) return status === 'renamed' && call.turnId === turnId && namesFolder(writer);
      // A call that was refused or interrupted has its result only when the user is back, perhaps after edits of theirs.
      return (call.result?.status !== 'declined' && !writer.isLiteral) || namesFolder(writer);
    };

    const mine = own.filter(isAble);
    const isNamed = mine.some((one) => edits(one) || names(one));
    const rival = others.find((writer) => edits(writer) || (isAble(writer) && (names(writer) || !isNamed)));
    if (rival) {
      const isSure = edits(rival) || names(rival);
      return `another agent ${isSure ? 'changed' : 'may have changed'} it during the prompt (${rival.run.id})`;
    }
    const spell = isNamed ? undefined : spells.find(isRunning);
    if (spell) return `another agent may have changed it during the prompt (${spell.runId})`;
    return mine.length > 0 ? undefined : NOT_THE_AGENT;
  };
}
