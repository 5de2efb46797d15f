// What the store knows of a task that is to be handed over.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { agentById } from '#server/agents/registry.ts';
import { isPlanTool, NO_PLAN, type Plan, planAfterReply, planAfterStep } from '#server/agents/tools/plan.ts';
import type { UserPrompt } from '#server/model/prompt.ts';
import type { Run } from '#server/model/run.ts';
import { formatCall, type ToolCall } from '#server/model/tool.ts';
import { stepsOfCall, workOf } from '#server/prompts/checks.ts';
import { promptsOf } from '#server/prompts/prompts.ts';
import { promptSpans } from '#server/prompts/spans.ts';
import { takesReplacing } from '#server/prompts/taken-back.ts';
import { getRun } from '#server/store/runs.ts';
import { runsSharingSessions } from '#server/store/sessions.ts';
import type { Store } from '#server/store/store.ts';
import { takesOf } from '#server/store/takes.ts';
import { IS_QUESTION } from '../review/show.ts';

export interface TaskPrompt
  extends Pick<UserPrompt, 'text' | 'reply' | 'outcome' | 'error' | 'unverified' | 'isUndone' | 'isReplaced'> {
  /** It opened a new conversation, as after `/clear`. */
  isFreshStart: boolean;
}

export interface Failure {
  command: string;
  exitCode: number | null;
  output: string;
}

export interface Task {
  runId: string;
  /** The title of the agent that had it. */
  agent: string;
  branch: string | null;
  /** The user's own, oldest first. */
  prompts: TaskPrompt[];
  plan: Plan;
  /** The most recently changed first. */
  files: { path: string; isDeleted: boolean }[];
  /** Commands ran that no snapshot saw, so `files` may lack what they wrote. */
  hasUnseenCommands: boolean;
  /** The last command that failed, and did not pass afterwards. */
  failure: Failure | null;
  /** The last calls of the last prompt, oldest first. */
  lastCalls: { call: string; status: NonNullable<ToolCall['result']>['status'] | null }[];
}

/** A prompt, in whichever run holds it. */
interface Part extends UserPrompt {
  run: Run;
  sessionId: string | null | undefined;
  calls: ToolCall[];
  /** Its text is an earlier hand-off's brief. */
  isBrief: boolean;
  /** The files that the takes which replaced it wrote. */
  takenPaths: string[];
}

const COMMANDS_SEARCHED = 200;
const LAST_CALLS = 6;

function partsOfRun(store: Store, run: Run): Part[] {
  const spans = promptSpans(store, run.id);
  const takes = takesOf(store, run.id);
  return promptsOf(store, run).map((prompt, index) => {
    const span = spans[index];
    const { mainTurns = [], calls = [] } = span ?? {};
    const mainIds = new Set(mainTurns.map(({ id }) => id));
    return {
      ...prompt,
      run,
      sessionId: mainTurns[0]?.sessionId,
      // A subagent keeps a to-do list of its own.
      calls: calls.filter(({ turnId, name }) => mainIds.has(turnId) || !isPlanTool(name)),
      isBrief: run.kind === 'launch' && run.parent !== null && prompt.n === 1,
      takenPaths: span ? takesReplacing(span, takes).flatMap(({ paths }) => paths) : [],
    };
  });
}

/** The run's prompts up to a time, with those of the sessions that it resumed and of the runs that handed it the task. */
function partsUntil(store: Store, run: Run, until: number): Part[] {
  const own = partsOfRun(store, run).filter(({ at }) => at <= until);
  const sessions = new Set(own.map(({ sessionId }) => sessionId));
  const resumed = runsSharingSessions(store, run.id)
    .flatMap((id) => getRun(store, id) ?? [])
    .flatMap((other) => partsOfRun(store, other))
    .filter(({ sessionId, at }) => sessions.has(sessionId) && at <= (own.at(-1)?.at ?? 0));
  return [...resumed, ...own]
    .sort((a, b) => a.at - b.at)
    .flatMap((part) => {
      const parent = part.isBrief ? getRun(store, part.run.parent?.runId ?? '') : undefined;
      // Without the run that it came from, the brief is all that is left of the earlier prompts.
      return parent ? [...partsUntil(store, parent, part.run.startedAt), part] : { ...part, isBrief: false };
    });
}

/** The work that followed a brief goes on from the prompt before it. */
function userPrompts(parts: readonly Part[]): TaskPrompt[] {
  const prompts: TaskPrompt[] = [];
  for (const [index, part] of parts.entries()) {
    const { text, reply, outcome, error, unverified, sessionId, isBrief, isUndone, isReplaced } = part;
    const continued = isBrief ? prompts.pop() : undefined;
    const isFreshStart = continued?.isFreshStart ?? (index > 0 && sessionId !== parts[index - 1]?.sessionId);
    const words = { text: continued?.text ?? text, reply: isReplaced ? null : (reply ?? continued?.reply ?? null) };
    prompts.push({
      ...words,
      outcome,
      error,
      unverified,
      isFreshStart,
      // What was undone stays so, unless the agent that took over did new work on it.
      isUndone: continued ? continued.isUndone && (isUndone || part.files.length === 0) : isUndone,
      isReplaced,
    });
  }
  return prompts;
}

function planOf(store: Store, parts: readonly Part[]): Plan {
  return parts.reduce((plan, { calls, reply }) => {
    const steps = calls
      .filter(({ name, others }) => [name, ...others].some(isPlanTool))
      .flatMap((call) => stepsOfCall(store, call));
    return planAfterReply(steps.reduce(planAfterStep, plan), reply ?? '');
  }, NO_PLAN);
}

function lastFailure(store: Store, run: Run, parts: readonly Part[]): Failure | null {
  const calls = parts.flatMap((part) => part.calls).filter(({ kind }) => kind === 'shell');
  const passed = new Set<string>();
  for (const work of workOf(store, run, calls.slice(-COMMANDS_SEARCHED).reverse())) {
    if (work.type !== 'command' || passed.has(work.command) || IS_QUESTION.test(work.command)) continue;
    const { status, exitCode, output } = work.result;
    if (status === 'failed') return { command: work.command, exitCode, output };
    if (status === 'ok') passed.add(work.command);
  }
  return null;
}

export function readTask(store: Store, run: Run): Task {
  const parts = partsUntil(store, run, Number.POSITIVE_INFINITY);
  const paths = new Set(
    parts
      .toReversed()
      .filter(({ isUndone }) => !isUndone)
      .flatMap(({ files, takenPaths }) => [...takenPaths, ...files.map(({ path }) => path)]),
  );
  const current = parts.filter(({ isReplaced }) => !isReplaced);
  const isHere = run.kind !== 'trace' && existsSync(run.cwd);
  return {
    runId: run.id,
    agent: agentById(run.agent)?.title ?? run.agent,
    branch: run.branch,
    prompts: userPrompts(parts),
    plan: planOf(store, current),
    files: [...paths].map((path) => ({ path, isDeleted: isHere && !existsSync(resolve(run.checkout, path)) })),
    hasUnseenCommands: parts.some(({ hasUnseenCommands }) => hasUnseenCommands),
    failure: lastFailure(store, run, current),
    lastCalls: (parts.at(-1)?.calls ?? [])
      .slice(-LAST_CALLS)
      .map((call) => ({ call: formatCall(call), status: call.result?.status ?? null })),
  };
}
