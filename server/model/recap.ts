import { formatSpend, type Spend } from './cost.ts';
import { joinFacts } from './events/core.ts';
import { ago, formatAge, formatTime, plural } from './format.ts';
import type { UserPrompt } from './prompt.ts';
import type { Run } from './run.ts';
import type { AgentStatus } from './status.ts';

export interface RecapRun extends Pick<Run, 'agent' | 'project' | 'branch'> {
  runId: string;
  name: string;
  /** The run that it is a fork of. A fork works in a copy of the project, so its `branch` is null. */
  forkOf: string | null;
  /** Null once the agent has gone. */
  live: Pick<AgentStatus, 'state' | 'stateSince' | 'activity'> | null;
  /** What needs a look, other than an unverified claim, which its prompt has. */
  warnings: string[];
  needsLook: boolean;
  /** Unread prompts before `prompts`, which are left out. */
  earlierPrompts: number;
  prompts: UserPrompt[];
}

export interface Recap extends Spend {
  /** When it was made. */
  at: number;
  /** Those that need a look come first, then the most recently active. */
  runs: RecapRun[];
  /** How many runs in other projects have prompts to read. */
  otherRuns: number;
}

/** `Since 12:05 · 3 agents · 5 prompts · $6.12`, for a recap that holds a prompt. */
export function headlineOf({ at, runs, ...spend }: Recap): string {
  const prompts = runs.flatMap((run) => run.prompts);
  const since = formatTime(prompts.reduce((oldest, prompt) => Math.min(oldest, prompt.at), at));
  const [day, time] = since.split(' ');
  const counts = [plural(runs.length, 'agent'), plural(prompts.length, 'prompt')];
  return joinFacts(`Since ${day && formatTime(at).startsWith(day) ? time : since}`, ...counts, formatSpend(spend));
}

/** `shop:fix-flaky`. */
export function whereOf({ project, branch, forkOf }: RecapRun): string {
  const name = project.split('/').at(-1) ?? '';
  if (forkOf) return `fork in a copy of ${name}`;
  return branch ? `${name}:${branch}` : name;
}

/** `done 14m ago`. */
export function stateOf({ live, prompts }: RecapRun, now: number): string {
  const newest = prompts.at(-1);
  if (!live) return `ended ${ago(newest?.endedAt ?? newest?.at ?? now, now)}`;
  if (live.state === 'done') return `done ${ago(live.stateSince, now)}`;
  const age = formatAge(now - live.stateSince);
  return (live.state === 'blocked' ? 'asks you' : live.state) + (age === 'now' ? '' : `, ${age}`);
}

/** With what the agent is asking its user, first. */
export function warningsOf({ live, warnings }: RecapRun): string[] {
  return live?.state === 'blocked' && live.activity ? [live.activity, ...warnings] : warnings;
}
