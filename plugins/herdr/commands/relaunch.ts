// Asks the user's agreement to a relaunch. The watcher carries it out.

import { isLauncher } from '#server/agents/registry.ts';
import type { Resume } from '#server/agents/resume.ts';
import { HerdlensError } from '#server/model/error.ts';
import { oneLine, plural, shellQuote } from '#server/model/format.ts';
import { runOfSession } from '#server/store/runs.ts';
import { lastPromptOf } from '#server/store/sessions.ts';
import type { Store } from '#server/store/store.ts';
import { withStore } from '#server/store/with-store.ts';
import { pick } from '#src/terminal/picker.ts';
import { installIntegration, missingIntegrations, RESUME_WARNING } from '../integration.ts';
import { type Interrupted, interruptedSessions, resumeInterrupted, resumeOfInterrupted } from '../interrupted.ts';
import type { Plugin } from '../plugin.ts';
import { isIdle, openElsewhere, requestRelaunch, resumeOfPane } from '../relaunch.ts';
import { reportsOf } from '../sessions.ts';
import type { PaneStatus } from '../status.ts';
import { agentAtOrigin, agentsHere, requireAgentAtOrigin } from './agents.ts';

const LONGEST_PROMPT = 70;
const LONGEST_FLAGS = 200;
const QUIT_WARNING = [
  'Each agent quits, and resumes that conversation under the recorder.',
  'A prompt that you were typing and background tasks are lost.',
];

function confirm(title: string, lines: string[], yes: string): Promise<boolean | undefined> {
  const items = [
    { label: yes, value: true },
    { label: 'Cancel', value: false },
  ];
  return pick({ title, lines, items });
}

function whyUnlinked({ name, pane: { link } }: PaneStatus): string[] {
  return link.kind === 'none' ? [`${name} is not linked. ${link.reason} ${link.remedy}`] : [];
}

/** An unlinked agent has no session to resume, so this offers to have Herdr report its next one. */
async function offerIntegrations(plugin: Plugin, unlinked: PaneStatus[]): Promise<string | undefined> {
  const reasons = unlinked.flatMap(whyUnlinked);
  const agents = [...new Set(unlinked.map(({ agent }) => agent))];
  const helped = agents.filter((agent) => (reportsOf(agent) ?? 'any-pane') !== 'any-pane');
  const missing = await missingIntegrations(plugin, helped);
  if (missing.length === 0) throw new HerdlensError('not-linked', reasons.join('\n'));

  const effect =
    "Herdr's integration adds a hook to the agent's settings, which tells Herdr each session that starts from then on.";
  if (
    !(await confirm(
      "Install Herdr's integration?",
      [...reasons, '', effect, ...RESUME_WARNING],
      `Install it for ${missing.join(' and ')}`,
    ))
  )
    return undefined;
  for (const agent of missing) await installIntegration(plugin, agent);
  return 'Installed. An agent that is running links at its next prompt, and one that you start from now on at once.';
}

function conversationLine(store: Store, sessionId: string): string {
  const prompt = lastPromptOf(store, sessionId);
  return prompt
    ? `  Last prompt: "${oneLine(prompt, LONGEST_PROMPT)}"`
    : `  Session ${sessionId}, with no known prompt`;
}

function flagLines(resume: Resume | undefined): string[] {
  return [
    ...(resume?.flags.length ? [`  With ${oneLine(shellQuote(...resume.flags), LONGEST_FLAGS)}`] : []),
    ...(resume?.without ? [`  ! Without ${resume.without}`] : []),
  ];
}

/** Why an unrecorded agent's session must not be resumed now. */
function whyNotResumable(store: Store, { pane, pane: { link } }: PaneStatus): string | undefined {
  if (link.kind !== 'transcript') return 'it is not linked';
  if (!isLauncher(pane.agent)) return `herdlens does not record ${pane.agent}`;
  if (link.isResuming) return 'it is being relaunched already';
  // An agent refuses to resume a session that has had no turn.
  if (!runOfSession(store, link.sessionId))
    return `it has no conversation yet. Quit it, and run \`herdlens ${pane.agent}\``;
  const holder = openElsewhere(store, link.sessionId, pane);
  return holder && `its conversation is also open in ${holder}. Quit one of the two first`;
}

/** Gives a line that says what will happen, or nothing if the user declined. */
export async function offerRelaunch(
  plugin: Plugin,
  store: Store,
  agents: PaneStatus[],
  interrupted: Interrupted[] = [],
): Promise<string | undefined> {
  const unrecorded = agents.filter(({ link }) => link !== 'recorded');
  const resumable = unrecorded.filter((agent) => !whyNotResumable(store, agent));
  const leftAlone = unrecorded
    .filter((agent) => !resumable.includes(agent))
    .map((agent) => `${agent.name} (${agent.pane.paneId}): left alone, as ${whyNotResumable(store, agent)}.`);
  if (resumable.length + interrupted.length === 0) {
    if (unrecorded.some(({ link }) => link !== 'none')) throw new HerdlensError('not-resumable', leftAlone.join('\n'));
    if (unrecorded.length > 0) return offerIntegrations(plugin, unrecorded);
    const why = agents.length === 1 ? `${agents[0]?.name} is being recorded` : 'no agent here is unrecorded';
    throw new HerdlensError('all-recorded', `There is nothing to relaunch: ${why}.`);
  }

  const resumes = await Promise.all(resumable.map(({ pane }) => resumeOfPane(plugin, store, pane)));
  const lines = [
    ...resumable.flatMap(({ name, agent, pane, sessionId }, at) => [
      `${name} (${agent}, ${pane.paneId}): ${isIdle(pane) ? 'now' : 'once it is idle'}`,
      conversationLine(store, String(sessionId)),
      ...flagLines(resumes[at]),
    ]),
    ...interrupted.flatMap((session) => [
      `${session.pane.label} (${session.pane.agent}, ${session.pane.paneId}): ended when Herdr stopped`,
      conversationLine(store, session.sessionId),
      ...flagLines(resumeOfInterrupted(store, session, plugin.env)),
    ]),
    ...leftAlone,
    '',
    ...(resumable.length > 0 ? QUIT_WARNING : ['Each resumes that conversation under the recorder.']),
  ];
  const count = plural(resumable.length + interrupted.length, 'agent');
  if (!(await confirm('Relaunch under the recorder?', lines, `Relaunch ${count}`))) return undefined;
  for (const { pane } of resumable) requestRelaunch(store, pane);
  for (const session of interrupted) await resumeInterrupted(plugin, store, session);
  return `${count} will be relaunched${resumable.every(({ pane }) => isIdle(pane)) ? ' now' : ' once idle'}.`;
}

export function relaunchPane(plugin: Plugin): Promise<unknown> {
  return withStore(plugin.home, async (store) => {
    const agent = await agentAtOrigin(plugin, store);
    const here = interruptedSessions(store, plugin.herdr.socket).filter(
      ({ pane }) => pane.paneId === plugin.origin.paneId,
    );
    if (!agent && here.length > 0) return offerRelaunch(plugin, store, [], here);
    return offerRelaunch(plugin, store, [agent ?? (await requireAgentAtOrigin(plugin, store))]);
  });
}

export function relaunchAllPane(plugin: Plugin): Promise<unknown> {
  return withStore(plugin.home, async (store) =>
    offerRelaunch(plugin, store, await agentsHere(plugin, store), interruptedSessions(store, plugin.herdr.socket)),
  );
}
