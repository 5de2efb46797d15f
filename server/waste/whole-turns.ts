// Waste that takes whole turns: prompts whose work was thrown away, and loops.

import { partsOf } from '#server/agents/registry.ts';
import { groupBy, sumBy, sumCosts } from '#server/insights/sums.ts';
import { NO_USAGE, promptTokens } from '#server/model/cost.ts';
import { oneLine, plural } from '#server/model/format.ts';
import { promptName } from '#server/model/prompt.ts';
import type { ToolCall } from '#server/model/tool.ts';
import type { Turn } from '#server/model/turn.ts';
import { promptsOf } from '#server/prompts/prompts.ts';
import { sameFailures } from '#server/signals/rules/progress.ts';
import { readExchange } from '#server/store/content.ts';
import { type PromptEvent, promptOfTurn } from '#server/store/prompt-events.ts';
import { undonePrompts } from '#server/store/undone-prompts.ts';
import { type Charge, nameOfCall, type RunRecord } from './charge.ts';

type Try = ToolCall & { laneId: string | null; turn: Turn };

const INTERRUPTIONS = partsOf('vocabulary').flatMap(({ interruption }) => interruption ?? []);

/** Takes the turns out of `chargeable`, so that no later finding counts a token of theirs. */
function takeWhole(
  { chargeable }: RunRecord,
  turns: readonly Turn[],
  about: Pick<Charge, 'subject' | 'name' | 'describe'>,
): Charge[] {
  const taken = turns.filter((turn) => chargeable.delete(turn));
  const [turn] = taken;
  if (!turn) return [];
  const tokens = sumBy(taken, ({ usage }) => promptTokens(usage ?? NO_USAGE) + (usage?.output ?? 0));
  const spend = sumCosts(taken.map(({ cost }) => cost));
  return [{ ...about, ...spend, turn, tokens, requests: taken.length, size: tokens / taken.length }];
}

/** A prompt also has no answer when the user adds a message to it, or a program wanted only a tool call. */
function wasStopped({ store, calls, turns }: RunRecord, last: Turn): boolean {
  if (last.outcome === 'aborted') return true;
  const lastCalls = calls.filter(({ turnId }) => turnId === last.id);
  if (lastCalls.length === 0) return false;
  if (lastCalls.some(({ result }) => result?.status === 'declined')) return true;
  const next = turns.find(({ lane, seq }) => lane.kind === 'main' && seq > last.seq);
  const blocks = ((next && readExchange(store, next)?.input) ?? []).flatMap((message) => message.blocks);
  return blocks.some((block) => block.type === 'text' && INTERRUPTIONS.some((note) => note.test(block.text)));
}

/** Changes to files outlive an interruption. Then only the turn that was cut off is lost. */
function lostToInterruption(record: RunRecord, { n }: PromptEvent, turns: Turn[]): Turn[] {
  const last = turns.findLast(({ lane }) => lane.kind === 'main');
  if (!last || !wasStopped(record, last)) return [];
  const [prompt] = promptsOf(record.store, record.run, { n });
  if (prompt?.outcome !== 'interrupted') return [];
  return prompt.files.length === 0 ? turns : [last];
}

export function discardedPrompts(record: RunRecord): Charge[] {
  const { store, run, prompts, turns } = record;
  const undone = undonePrompts(store, run.id);
  return [...groupBy(turns, (turn) => promptOfTurn(prompts, turn))].flatMap(([prompt, own]) => {
    if (!prompt) return [];
    const name = promptName(prompt.n);
    const describe = (): string => `${name} "${oneLine(prompt.text, 60)}"`;
    const type = undone.includes(prompt.n) ? 'undone' : 'interrupted';
    const lost = type === 'undone' ? own : lostToInterruption(record, prompt, own);
    return takeWhole(record, lost, { subject: { type, project: run.project }, name, describe });
  });
}

/** Every series of equal failures among the tries of one call. */
function failureSeries(tries: Try[]): Try[][] {
  const series: Try[][] = [];
  for (let left = tries, last = left.at(-1); last; last = left.at(-1)) {
    const same = sameFailures(left, last);
    series.push(same);
    left = left.slice(0, left.indexOf(same[0] ?? last));
  }
  return series;
}

/** What the `loop` signal reports, for a whole run. The first try of each was no waste. */
export function loops(record: RunRecord, leastRepeats: number): Charge[] {
  const { run, calls, prompts, turnsById } = record;
  const failing = new Set(calls.filter(({ result }) => result?.status === 'failed').map(({ digest }) => digest));
  const tries = calls.flatMap((call): Try | [] => {
    const turn = call.result && failing.has(call.digest) && turnsById.get(call.turnId);
    return turn ? { ...call, laneId: turn.lane.id, turn } : [];
  });
  const byCall = groupBy(tries, ({ digest, laneId, turn }) => `${digest} ${laneId} ${promptOfTurn(prompts, turn)?.n}`);
  return [...byCall.values()].flatMap(failureSeries).flatMap(([first, ...repeats]) => {
    if (!first || repeats.length + 1 < leastRepeats) return [];
    const name = nameOfCall(first);
    const describe = (): string =>
      `${name} failed ${plural(repeats.length + 1, 'time')}: ${oneLine(first.result?.summary ?? '', 80)}`;
    const turns = repeats.map(({ turn }) => turn);
    return takeWhole(record, turns, { subject: { type: 'loop', project: run.project }, name, describe });
  });
}
