// Tells Herdr each recorded pane's session, and how to bring it back still recorded after a restart.
import { codeOf } from '#server/model/error.ts';
import { getRun, runOfSession } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';
import { hasShim, shimPath, writeShim } from '#src/setup/shim.ts';
import { unlessGone } from '../client.ts';
import { envPrefix, type Launch } from '../launch.ts';
import type { Plugin } from '../plugin.ts';
import { SOURCE } from '../protocol.ts';
import { resumeOfLaunch } from '../sessions.ts';
import type { PaneStatus } from '../status.ts';

/** Herdr refuses a resume command until it has settled on the pane's agent, and some releases refuse it for good. */
const ATTEMPTS = 5;
const RETRY_MS = 2000;

/** Herdr keeps the command for longer than the plugin keeps its folder, and even past an uninstall. */
const THROUGH_SHIM = 'test -x "$0" && exec "$0" "$@"; exec "$@"';

function resumeArgv({ home }: Plugin, { args, env }: Launch): string[] {
  if (!hasShim(home)) writeShim(home);
  return [...envPrefix(env), 'sh', '-c', THROUGH_SHIM, shimPath(home, 'herdlens'), ...args];
}

export function createSessionReporter(
  plugin: Plugin,
  store: Store,
): (agents: PaneStatus[], now: number) => Promise<void> {
  let reports = new Map<string, { attemptsLeft: number; dueAt: number }>();

  /** False if it is worth another try. */
  async function report({ pane, runId }: PaneStatus, sessionId: string): Promise<boolean> {
    const run = runId === null ? undefined : getRun(store, runId);
    const launch = run?.kind === 'launch' ? resumeOfLaunch(store, run, sessionId, plugin.env) : undefined;
    // Releases before 0.9.2 ignore the field.
    const resume_argv = launch && !launch.without ? resumeArgv(plugin, launch) : undefined;
    const session = { pane_id: pane.paneId, source: SOURCE, agent: pane.agent, agent_session_id: sessionId };
    try {
      await unlessGone(plugin.herdr.call('pane.report_agent_session', { ...session, resume_argv }));
      return true;
    } catch (error) {
      if (codeOf(error) === 'resume_not_accepted') return false;
      if (codeOf(error) === 'invalid_resume_argv') return true;
      throw error;
    }
  }

  return async (agents, now) => {
    const earlier = reports;
    reports = new Map();
    await Promise.all(
      agents.map(async (agent) => {
        if (agent.link !== 'recorded' || agent.sessionId === null) return;
        // The command changes with a session's first turn, since an agent refuses to resume an empty one.
        const empty = `${agent.pane.terminalId} ${agent.runId} ${agent.sessionId}`;
        const begun = `${empty} begun`;
        const key = earlier.has(begun) || runOfSession(store, agent.sessionId) ? begun : empty;
        const state = earlier.get(key) ?? { attemptsLeft: ATTEMPTS, dueAt: now };
        reports.set(key, state);
        if (state.attemptsLeft === 0 || now < state.dueAt) return;
        Object.assign(state, { attemptsLeft: state.attemptsLeft - 1, dueAt: now + RETRY_MS });
        if (await report(agent, agent.sessionId)) state.attemptsLeft = 0;
      }),
    );
  };
}
