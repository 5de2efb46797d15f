// A run as it is read: prompts, each with what the agent said and did.
import type { CallLine, PromptDetail, PromptReply } from '#server/model/api/conversation.ts';
import type { Page } from '#server/model/api/runs.ts';
import type { Run } from '#server/model/run.ts';
import type { ToolCall } from '#server/model/tool.ts';
import type { Turn } from '#server/model/turn.ts';
import { readFileHistory } from '#server/prompts/files.ts';
import { describePrompt } from '#server/prompts/prompts.ts';
import type { PromptSpan } from '#server/prompts/spans.ts';
import { readReply } from '#server/store/content.ts';
import { readEvents } from '#server/store/events.ts';
import type { Store } from '#server/store/store.ts';

function interceptsOf(store: Store, runId: string, span: PromptSpan): PromptDetail['intercepts'] {
  const found: PromptDetail['intercepts'] = [];
  for (const event of readEvents(store, runId, { kinds: ['intercept', 'prompt'], afterSeq: span.seq })) {
    if (event.kind === 'prompt') break;
    if (event.action === 'edited' || event.action === 'rejected') found.push({ seq: event.seq, action: event.action });
  }
  return found;
}

export function promptDetail(store: Store, run: Run, span: PromptSpan): PromptDetail {
  const prompt = describePrompt(store, run, span, readFileHistory(store, run, span.seq));
  return { ...prompt, turnId: span.turnId, turns: span.turns.length, intercepts: interceptsOf(store, run.id, span) };
}

function lineOf({ callId, name, kind, summary, paths, others, result }: ToolCall): CallLine {
  const outcome = result && { status: result.status, exitCode: result.exitCode, turnId: result.turnId };
  return { type: 'call', callId, name, kind, summary, paths, others, result: outcome };
}

function replyOf(store: Store, turn: Turn, calls: ToolCall[]): PromptReply {
  const lines = calls.map(lineOf);
  const said = readReply(store, turn).flatMap((block): PromptReply['parts'] => {
    if (block.type === 'tool-call') return lines.filter(({ callId }) => callId === block.id);
    const hasWords = (block.type === 'text' || block.type === 'thinking') && block.text.trim() !== '';
    return hasWords ? [{ type: block.type, text: block.text }] : [];
  });
  // The calls outlast the text, which retention may have dropped.
  const parts = turn.hasContent ? said : lines;
  return { turnId: turn.id, seq: turn.seq, outcome: turn.outcome, error: turn.error, parts };
}

/** Oldest first. `after` is a turn's seq. */
export function replyPage(store: Store, span: PromptSpan, after: number, limit: number): Page<PromptReply> {
  const turns = span.mainTurns.filter(({ seq }) => seq > after).slice(0, limit);
  const calls = new Map<number, ToolCall[]>(turns.map(({ id }) => [id, []]));
  for (const call of span.calls) calls.get(call.turnId)?.push(call);
  const items = turns.map((turn) => replyOf(store, turn, calls.get(turn.id) ?? []));
  return { items, next: items[limit - 1]?.seq.toString() ?? null };
}
