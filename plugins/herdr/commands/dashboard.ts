import { openDashboard } from '../../../server/hub/open.ts';
import { HerdlensError } from '../../../server/model/error.ts';
import type { AgentStatus } from '../../../server/model/status.ts';
import { withStore } from '../../../server/store/settle.ts';
import type { Plugin } from '../plugin.ts';
import { agentAtOrigin } from './agents.ts';

/** With no agent, or one that is not linked, it opens on the overview. */
export async function showInDashboard({ home }: Plugin, agent: AgentStatus | undefined): Promise<undefined> {
  const { url, opened } = await openDashboard({ home, run: agent?.runId ?? undefined, browser: true });
  if (!opened)
    throw new HerdlensError('no-browser', `No browser could be started here. Open this link in yours:\n${url}`);
}

export async function dashboardAction(plugin: Plugin): Promise<void> {
  await showInDashboard(plugin, await withStore(plugin.home, (store) => agentAtOrigin(plugin, store)));
}
