import type { Totals } from '#server/model/cost.ts';
import { oneLine } from '#server/model/format.ts';
import type { UserPrompt } from '#server/model/prompt.ts';
import type { Run } from '#server/model/run.ts';
import type { ToolCall } from '#server/model/tool.ts';
import { type ContextWindow, contextShare } from '#server/model/turn.ts';
import { promptsOf } from '#server/prompts/prompts.ts';
import { redactionCounts } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';
import { isCompactedSince, lastCountedTurn } from '#server/store/turns.ts';
import { listEvents, type TimelineEvent } from './events.ts';
import { type RunSummary, summarize } from './list.ts';

/** Something about a run that its exit code hides. */
export interface Warning {
  kind: 'gap' | 'failed-check' | 'unpriced' | 'nothing-recorded';
  seq: number;
  text: string;
}

export interface RunReport extends Omit<RunSummary, 'id'>, Pick<Run, 'cwd' | 'args' | 'login'> {
  totals: Totals;
  context: { tokens: number; share: number | null; window: ContextWindow | null } | null;
  /** How many secrets each rule replaced. */
  redactions: Record<string, number>;
  warnings: Warning[];
  prompts: UserPrompt[];
  events: TimelineEvent[];
}

/** These exit with 1 to say that they found nothing, or a difference. */
export const IS_QUESTION = /^(grep|rg|diff|cmp|test|\[|which|command -v|ls|git (diff|grep))(\s|$)/;

/** Shell commands whose last try failed. A failure does not count if the same command passed later. */
function unresolvedFailures(events: readonly TimelineEvent[]): ToolCall[] {
  const lastTries = new Map<string, ToolCall>();
  for (const event of events) {
    if (event.kind === 'tool.result' && event.call.kind === 'shell') lastTries.set(event.call.summary, event.call);
  }
  return [...lastTries.values()].filter(
    ({ result, summary }) => result?.status === 'failed' && !IS_QUESTION.test(summary),
  );
}

function failedCheck(run: Run, events: readonly TimelineEvent[]): Warning[] {
  const call = unresolvedFailures(events)
    .sort((a, b) => a.seq - b.seq)
    .at(-1);
  if (run.exitCode !== 0 || !call?.result) return [];
  const { seq, exitCode } = call.result;
  const how = exitCode === null ? 'failed' : `failed with exit code ${exitCode}`;
  return [
    {
      kind: 'failed-check',
      seq,
      text: `The run ended well, but \`${oneLine(call.summary, 80)}\` ${how} and never passed after that.`,
    },
  ];
}

function warningsIn(events: readonly TimelineEvent[]): Warning[] {
  const warnings = events.flatMap((event): Warning[] => {
    const { seq } = event;
    if (event.kind === 'gap') return [{ kind: 'gap', seq, text: event.reason }];
    if (event.kind === 'note' && event.rule === 'nothing-recorded')
      return [{ kind: event.rule, seq, text: event.text }];
    if (event.kind !== 'model.response' || !event.turn.usage || event.turn.cost.confidence !== 'unknown') return [];
    return [
      {
        kind: 'unpriced',
        seq,
        text: `No price is known for ${event.turn.model ?? 'its model'}. Add one under [prices] in config.toml.`,
      },
    ];
  });
  return [...new Map(warnings.toReversed().map((warning) => [warning.text, warning])).values()].sort(
    (a, b) => a.seq - b.seq,
  );
}

/** After a compaction, the size is unknown until the next call. */
function contextOf(store: Store, runId: string): RunReport['context'] {
  const turn = lastCountedTurn(store, runId);
  if (!turn || turn.contextTokens === null || isCompactedSince(store, turn)) return null;
  return { tokens: turn.contextTokens, share: contextShare(turn), window: turn.window };
}

export function showRun(store: Store, run: Run): RunReport {
  const { id, ...summary } = summarize(run);
  const { events } = listEvents(store, id);
  const { cwd, args, login, totals } = run;
  const warnings = [...warningsIn(events), ...failedCheck(run, events)];
  return {
    ...summary,
    cwd,
    args,
    login,
    totals,
    context: contextOf(store, id),
    redactions: redactionCounts(store, id),
    warnings,
    prompts: promptsOf(store, run),
    events,
  };
}
