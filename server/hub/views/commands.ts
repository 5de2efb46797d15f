// The commands that the page offers for a run. Each names its run, so it works from any folder.
import { existsSync } from 'node:fs';
import { agentById, agentsWith } from '#server/agents/registry.ts';
import type { OfferedCommand, PromptCommands } from '#server/model/api/conversation.ts';
import type { RunDetail } from '#server/model/api/runs.ts';
import { shellQuote } from '#server/model/format.ts';
import { promptName } from '#server/model/prompt.ts';
import { isRerun, type Run } from '#server/model/run.ts';
import { changesToShow, readFileHistory } from '#server/prompts/files.ts';
import type { PromptSpan } from '#server/prompts/spans.ts';
import { filesOf, listCheckpoints, whyNoSnapshots } from '#server/snapshots/checkpoints.ts';
import { getRun } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';
import { undonePrompts } from '#server/store/undone-prompts.ts';

function offer(whyNot: string | false, ...args: string[]): OfferedCommand {
  return whyNot ? { unavailable: whyNot } : { command: shellQuote('herdlens', ...args) };
}

function whyNoUndo(store: Store, run: Run, span: PromptSpan, root: string): string | false {
  if (run.kind === 'trace' || isRerun(run)) return `The work of a ${run.kind} is not in your checkout.`;
  if (!existsSync(root)) return 'Its folder is gone.';
  if (undonePrompts(store, run.id).includes(span.n)) return 'It has been undone.';
  const history = readFileHistory(store, run, span.seq);
  return (
    !(history && changesToShow(store, run, span, history)?.own.length) && 'No snapshot shows that it changed a file.'
  );
}

function whyNoFork(store: Store, run: Run, { n }: PromptSpan): string | false {
  const { checkpoints } = listCheckpoints(store, run);
  if (!checkpoints.some(({ prompt, startsPrompt }) => prompt === n && startsPrompt))
    return 'There is no checkpoint where it arrived.';
  const canStart = agentById(run.agent)?.rerun || run.kind === 'launch' || run.args.length > 0;
  return !canStart && 'herdlens did not start this agent, so it cannot start it again.';
}

export function promptCommands(store: Store, run: Run, span: PromptSpan): PromptCommands {
  const files = filesOf(store, run);
  if (!files) {
    const none = { unavailable: `The run has no snapshots. ${whyNoSnapshots(store, run)}` };
    return { undo: none, fork: none };
  }
  const name = promptName(span.n);
  return {
    undo: offer(whyNoUndo(store, run, span, files.root), 'undo', run.id, name),
    fork: offer(whyNoFork(store, run, span), 'fork', run.id, '--from', name),
  };
}

/** A fork's work goes to the folder of the run that it, or its parent fork, left. */
export function takeCommand(store: Store, fork: Run): string | null {
  let original: Run | undefined = fork;
  while (original?.kind === 'fork' && original.parent?.seq != null) original = getRun(store, original.parent.runId);
  if (!original || original === fork || original.kind === 'trace') return null;
  return filesOf(store, original) && filesOf(store, fork) ? shellQuote('herdlens', 'take', fork.id) : null;
}

export function handoffCommands(run: Run): RunDetail['handoffs'] {
  if (isRerun(run) || (run.kind !== 'trace' && !existsSync(run.cwd))) return [];
  return agentsWith('withPrompt').map(({ id }) => ({
    agent: id,
    command: shellQuote('herdlens', 'handoff', run.id, '--to', id),
  }));
}
