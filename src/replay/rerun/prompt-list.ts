// A run's prompts as plain text, and giving such a list to a live agent.
import { newestPrompt } from '#server/agents/tools/last-prompt.ts';
import { promptEvents } from '#server/store/prompt-events.ts';
import { messagesOf } from '../player/history.ts';
import type { ReplayLog } from '../player/log.ts';
import { isAnswered, mainTurns } from '../player/recording.ts';
import type { RerunContext } from '../with-recording.ts';
import type { AgentExit } from './played-run.ts';

/** In a list of prompts, this says that the next one starts a new conversation. */
export const CLEAR = '/clear';

/**
 * The prompts that first reached the model at `seq` or after it, with their secrets, for an agent whose conversation
 * begins at `startSeq`. A program has none to be given. Those after the model's last answer are left out, since they
 * were no part of the work. An earlier one that failed stays, since the next may only say to try again.
 */
export function promptsFrom({ store, recording }: RerunContext<unknown>, seq: number, startSeq = seq): string[] {
  if (!recording.driver) return [];
  const turns = mainTurns(recording);
  const lastAnswer = turns.findLast((each) => isAnswered(each) && each.turn.seq >= startSeq)?.turn.seq ?? Infinity;
  return promptEvents(store, recording.run.id).flatMap((event) => {
    // Not by the event's turn, which is left out of a recording if it was retried.
    const at = turns.findIndex(({ turn }) => turn.seq > event.seq);
    const [before, first] = [turns[at - 1], turns[at]];
    if (!first || first.turn.seq < seq || first.turn.seq > lastAnswer) return [];
    const text = newestPrompt(messagesOf(first.request.history)).text ?? event.text;
    const isCleared = before && before.turn.seq >= startSeq && before.turn.sessionId !== first.turn.sessionId;
    return isCleared ? [CLEAR, text] : [text];
  });
}

/** Those that follow the request at a seq, for an agent that has answered that one. */
export function promptsAfter(context: RerunContext<unknown>, seq: number): string[] {
  return promptsFrom(context, seq + 1, seq);
}

/** Goes on after a first prompt that ended in `first`, until the list ends or the agent is stopped. */
export async function giveLaterPrompts(
  first: AgentExit,
  prompts: readonly string[],
  { tally }: ReplayLog,
  give: (prompt: string, continues: boolean) => Promise<AgentExit>,
): Promise<AgentExit> {
  let exit = first;
  for (const [index, prompt] of prompts.entries()) {
    if (exit.exitCode !== 0 || tally.stoppedBy || tally.providerError) break;
    if (prompt !== CLEAR) exit = await give(prompt, prompts[index - 1] !== CLEAR);
  }
  return exit;
}
