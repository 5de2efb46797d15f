// What a recording says of the tools that its answers call.
import { innerCalls } from '#server/agents/tools/call.ts';
import { type ToolCallBlock, type ToolResultBlock, textOf } from '#server/model/conversation.ts';
import { isAnswered, type RecordedTurn } from './recording.ts';

/** How Claude Code, Codex and Grok tell the model that a call was turned down. */
const DECLINED = new RegExp(
  [
    "^The user doesn't want to (?:proceed with this tool use|take this action)",
    '^Permission (?:to use|for this).*denied',
    '\\b(?:rejected|aborted|denied) by (?:the )?user\\b',
    '\\bUser (?:rejected|denied|declined|cancelled)\\b',
  ].join('|'),
  's',
);
const OPENING_LENGTH = 600;

function isKnownTool(call: ToolCallBlock): boolean {
  return innerCalls(call).some(({ kind }) => kind !== 'other');
}

/** A side call may get its answer, such as a title, in the form of a call to a tool that does not exist. That is left out. */
export function callsOf(turns: readonly RecordedTurn[]): ToolCallBlock[] {
  return turns.filter(isAnswered).flatMap(({ request, reply }) => {
    const calls = reply.blocks.filter((block) => block.type === 'tool-call');
    return request.lane.kind === 'side' ? calls.filter(isKnownTool) : calls;
  });
}

function resultsOf(turns: readonly RecordedTurn[]): Map<string, ToolResultBlock> {
  return new Map(turns.flatMap(({ request }) => request.results.map((result) => [result.callId, result])));
}

/** The ids of calls whose results the recording ends without. */
export function unfinishedCalls(turns: readonly RecordedTurn[]): Set<string> {
  const results = resultsOf(turns);
  return new Set(callsOf(turns).flatMap(({ id }) => (results.has(id) ? [] : id)));
}

/** The ids of calls that the user turned down, or may never have allowed. With nobody to ask, they would now run. */
export function declinedCalls(turns: readonly RecordedTurn[]): Set<string> {
  const declined = [...resultsOf(turns).values()].filter(
    ({ content, isError }) => isError !== false && DECLINED.test(textOf(content).slice(0, OPENING_LENGTH)),
  );
  const asked = turns.filter(({ request }) => request.lane.kind !== 'side');
  return new Set([...declined.map(({ callId }) => callId), ...unfinishedCalls(asked)]);
}
