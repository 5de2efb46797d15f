// Codex writes the start and end of each prompt to its transcript at once. It writes nothing when it asks for approval.

import { join } from 'node:path';
import { asObject, asString, type JsonObject } from '#server/model/json.ts';
import type { Progress } from '#server/model/progress.ts';
import { DAY_MS } from '#server/model/time.ts';
import { lockHolders, pathsIn, processesUnder, variableOf } from '../process-files.ts';
import { isoTime, type LiveSession, readFromEnd, sessionPath } from '../report.ts';
import { callsInScript } from './script.ts';

/** By now a command that needed no approval has started, and a patch has been applied. */
const STARTS_WITHIN_MS = 1200;
/** The tools that either end at once or run a new process. */
const STARTING_TOOLS = ['exec_command', 'shell', 'shell_command', 'apply_patch'];
const STEP = /^(task_started|task_complete|turn_aborted|(function|custom_tool)_call(_output)?)$/;

/** A session's id begins with the time that it was made, and its file is filed under that day, in some time zone. */
function transcriptsNamed(dir: string, sessionId: string): string[] {
  const madeAt = Number.parseInt(sessionId.replace('-', '').slice(0, 12), 16);
  return [madeAt, madeAt - DAY_MS, madeAt + DAY_MS].flatMap((at) => {
    const day = join(dir, 'sessions', new Date(at || 0).toISOString().slice(0, 10).replaceAll('-', '/'));
    return pathsIn(day).filter((path) => path.endsWith(`${sessionId}.jsonl`));
  });
}

function asksForApproval(path: string): boolean {
  const context = readFromEnd(path, (lines) => lines.find(({ type }) => type === 'turn_context'));
  const { approval_policy, approvals_reviewer = 'user' } = asObject(context?.payload);
  return approval_policy !== 'never' && approvals_reviewer === 'user';
}

/** Whether it is certain that no command of this session that began after `since` is running. */
function hasNoCommand({ dir, sessionId, pid }: LiveSession, since: number): boolean {
  // The process that has the session's lock runs its commands. It may be a background server, with other sessions too.
  const [runner = pid] = lockHolders([join(dir, 'thread-writer-locks', `${sessionId}.lock`)]).values();
  const processes = runner === null ? undefined : processesUnder(runner);
  const seconds = (Date.now() - since) / 1000;
  // Codex's own script host starts with the first call, before any approval.
  const commands = processes?.filter(({ name, ageSeconds }) => ageSeconds <= seconds && !name.startsWith('codex'));
  return commands?.every(({ id }) => (variableOf(id, 'CODEX_THREAD_ID') ?? sessionId) !== sessionId) ?? false;
}

/** A command that has been called for and has not started is waiting for approval. */
function duringCall(session: LiveSession, path: string, call: JsonObject, at: number, quietSince: number): Progress {
  const { now, isInPane } = session;
  const working = { phase: 'working', at } as const;
  if (call.name === 'request_user_input') return { phase: 'waiting', at };
  if (isInPane || now - quietSince < STARTS_WITHIN_MS || !asksForApproval(path)) return working;
  const tools = call.name === 'exec' ? callsInScript(asString(call.input) ?? '') : [{ name: String(call.name) }];
  const isUnstarted =
    tools.length > 0 && tools.every(({ name }) => STARTING_TOOLS.includes(name)) && hasNoCommand(session, at);
  if (isUnstarted) return { phase: 'waiting', at, words: 'permission prompt' };
  return { ...working, mayBeWaiting: call.namespace !== 'collaboration' };
}

export function report(session: LiveSession): Progress | undefined {
  const { dir, sessionId, startedAt } = session;
  // Nothing tells its first prompt from the dialogs that may come before, such as "Trust this folder?".
  if (sessionId === null) return { phase: 'resting', at: startedAt, mayBeWaiting: true };
  const path = sessionPath(session, () => transcriptsNamed(dir, sessionId));
  if (!path) return undefined;
  return readFromEnd(path, (lines): Progress | undefined => {
    const line = lines.find(({ payload }) => STEP.test(String(asObject(payload).type)));
    if (!line) return undefined;
    const [step, at] = [asObject(line.payload), isoTime(line.timestamp)];
    const error = asString(asObject(step.error).message);
    if (step.type === 'task_complete') return error ? { phase: 'failed', at, words: error } : { phase: 'finished', at };
    if (step.type === 'turn_aborted') return { phase: 'interrupted', at };
    if (step.type === 'task_started') return { phase: 'working', at, promptedAt: at };
    if (!String(step.type).endsWith('_call')) return { phase: 'working', at };
    return duringCall(session, path, step, at, isoTime(lines.find(({ timestamp }) => timestamp)?.timestamp));
  });
}
