import { resumeCommand } from '#server/agents/resume.ts';
import { withLayerFacts } from '#server/insights/layer-facts.ts';
import type { Page, RunDetail, RunRow } from '#server/model/api/runs.ts';
import { type EventDetail, type Step, stepOf } from '#server/model/api/timeline.ts';
import { spendOf } from '#server/model/cost.ts';
import { HerdlensError } from '#server/model/error.ts';
import { promptName, type UserPrompt } from '#server/model/prompt.ts';
import type { Run } from '#server/model/run.ts';
import { contextShare } from '#server/model/turn.ts';
import { promptsOf } from '#server/prompts/prompts.ts';
import { readEvents, readPayload } from '#server/store/events.ts';
import { isProjectStarred, isStarred } from '#server/store/flags.ts';
import { promptEvents } from '#server/store/prompt-events.ts';
import { matchingChildren, matchingRoots, placeInList, type RunFilter } from '#server/store/run-list.ts';
import { childRuns, getRun } from '#server/store/runs.ts';
import { sessionsOfRun } from '#server/store/sessions.ts';
import type { Store } from '#server/store/store.ts';
import { toolTallies } from '#server/store/tool-calls.ts';
import { countTurns, isCompactedSince, lastCountedTurn } from '#server/store/turns.ts';
import { undonePrompts } from '#server/store/undone-prompts.ts';
import { handoffCommands, takeCommand } from './commands.ts';

const MAX_DEPTH = 20;
const LONGEST_PAGE = 1000;
const ROWS_AFTER = 10;

export function runRow(store: Store, run: Run, depth = 0): RunRow {
  const {
    id,
    kind,
    agent,
    project,
    branch,
    title,
    parent,
    revision,
    startedAt,
    lastActiveAt,
    endedAt,
    exitCode,
    totals,
  } = run;
  const turn = lastCountedTurn(store, id);
  const summary = {
    id,
    kind,
    agent,
    project,
    branch,
    title,
    parent,
    revision,
    startedAt,
    lastActiveAt,
    endedAt,
    exitCode,
  };
  return {
    runId: id,
    ...summary,
    depth,
    ...spendOf(totals),
    live: endedAt === null && kind !== 'transcript' && kind !== 'trace',
    starred: isStarred(store, id),
    projectStarred: isProjectStarred(store, project),
    turns: countTurns(store, id),
    countedTurns: totals.turns,
    model: turn?.model ?? null,
    contextShare: turn && !isCompactedSince(store, turn) ? contextShare(turn) : null,
  };
}

/** Newest first, each followed by those of its forks and replays that pass the filter. A page counts only the former. */
export function runPage(store: Store, asked: RunFilter, through?: string): Page<RunRow> {
  const place = through === undefined || asked.after ? undefined : placeInList(store, asked, through);
  const filter = place && place < LONGEST_PAGE ? { ...asked, limit: Math.max(asked.limit, place + ROWS_AFTER) } : asked;
  const roots = matchingRoots(store, filter);
  const rowsUnder = (run: Run, depth: number): RunRow[] => {
    const children = depth < MAX_DEPTH ? matchingChildren(store, filter, run.id) : [];
    return [runRow(store, run, depth), ...children.flatMap((child) => rowsUnder(child, depth + 1))];
  };
  const last = roots[filter.limit - 1];
  return { items: roots.flatMap((run) => rowsUnder(run, 0)), next: last ? `${last.startedAt}.${last.id}` : null };
}

export function runDetail(store: Store, run: Run): RunDetail {
  const { id, cwd, sessionId, gaps, totals } = run;
  const tools = toolTallies(store, id);
  const children = childRuns(store, id).map((each) => runRow(store, each));
  const sessions = sessionsOfRun(store, id).map((each) => ({
    id: each,
    resume: resumeCommand(run, each, process.env),
  }));
  const resume = sessionId === null ? null : resumeCommand(run, sessionId, process.env);
  const prompts = promptEvents(store, id).map(({ n }) => n);
  const commands = { resume, take: takeCommand(store, run), handoffs: prompts.length > 0 ? handoffCommands(run) : [] };
  const undone = undonePrompts(store, id);
  return {
    ...runRow(store, run),
    cwd,
    sessionId,
    gaps,
    totals,
    ...commands,
    sessions,
    prompts,
    undone,
    hasParent: run.parent !== null && getRun(store, run.parent.runId) !== undefined,
    tools,
    children,
  };
}

/** Newest first. `before` is a prompt's number. */
export function promptPage(store: Store, run: Run, before: number | undefined, limit: number): Page<UserPrompt> {
  const items = promptsOf(store, run, { before, last: limit }).reverse();
  const oldest = items[limit - 1];
  return { items, next: oldest && oldest.n > 1 ? String(oldest.n) : null };
}

/** In the order of their seq, which is what `after` is. */
export function stepPage(store: Store, runId: string, after: number, limit: number): Page<Step> {
  const steps = readEvents(store, runId, { afterSeq: after, limit }).map((event) =>
    stepOf(withLayerFacts(store, runId, event)),
  );
  const prompts = new Map(
    promptEvents(store, runId, { afterSeq: after, upToSeq: steps.at(-1)?.seq }).map((one) => [one.seq, one]),
  );
  const items = steps.map((step) => {
    const prompt = prompts.get(step.seq);
    return prompt ? { ...step, label: promptName(prompt.n), detail: prompt.text } : step;
  });
  return { items, next: items[limit - 1]?.seq.toString() ?? null };
}

export function eventDetail(store: Store, runId: string, seq: number): EventDetail {
  const [event] = readEvents(store, runId, { afterSeq: seq - 1, limit: 1 });
  if (event?.seq !== seq) throw new HerdlensError('no-such-event', `This run has no event ${seq}.`);
  return { event: withLayerFacts(store, runId, event), payload: readPayload(store, runId, seq)?.toString() ?? null };
}
