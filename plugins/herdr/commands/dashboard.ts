import { openDashboard } from '../../../server/hub/open.ts';
import { HerdlensError } from '../../../server/model/error.ts';
import { withStore } from '../../../server/store/settle.ts';
import type { Plugin } from '../plugin.ts';
import { agentAtOrigin } from './agents.ts';

/** From a pane with no agent, or one that is not linked, it opens on the overview. */
export async function dashboardAction(plugin: Plugin): Promise<void> {
  const agent = await withStore(plugin.home, (store) => agentAtOrigin(plugin, store));
  const { url, opened } = await openDashboard({ home: plugin.home, run: agent?.runId ?? undefined, browser: true });
  if (!opened)
    throw new HerdlensError('no-browser', `No browser could be started here. Open this link in yours:\n${url}`);
}
