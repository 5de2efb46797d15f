// Most of a transcript's bytes are tool results, which hold no usage. The usage pass parses one only if it could matter.
import type { Skimming } from '#server/agents/transcript/format.ts';
import type { JsonObject } from '#server/model/json.ts';
import type { Line } from './lines.ts';
import type { PlacedRecord } from './records.ts';

const OPENING_BYTES = 1024;
/** What follows an answer is held until the next one, but no more of it than this. */
const MAX_HELD_BYTES = 4 * 1024 * 1024;

type Held = { result: Line } | { record: PlacedRecord };

/** The lines' records, less the tool results that lie between two answers which are told apart without them. */
export function* skim(
  lines: Iterable<Line>,
  { toolResult, isAnswer, areApart }: Skimming,
  parse: (line: Line) => PlacedRecord,
): Generator<PlacedRecord> {
  const held: Held[] = [];
  let last: { answer: JsonObject; end: number } | undefined;

  function* release(withResults: boolean): Generator<PlacedRecord> {
    for (const each of held.splice(0)) {
      if ('record' in each) yield each.record;
      else if (withResults) yield parse(each.result);
    }
  }

  for (const line of lines) {
    const canHold = last !== undefined && line.end - last.end <= MAX_HELD_BYTES;
    if (canHold && line.bytes && toolResult.test(line.bytes.toString('latin1', 0, OPENING_BYTES))) {
      held.push({ result: line });
      continue;
    }
    const record = parse(line);
    const answer = typeof record.value === 'object' && isAnswer(record.value) ? record.value : undefined;
    held.push({ record });
    if (answer || !canHold) yield* release(!(last && answer && areApart(last.answer, answer)));
    if (answer) last = { answer, end: line.end };
  }
  yield* release(true);
}
