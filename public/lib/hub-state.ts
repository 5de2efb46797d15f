// What the dashboard knows of the hub, kept current by polling.

import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { ArmedRun, HubState } from '#server/model/api/intercept.ts';
import type { FleetReport } from '#server/model/api/overview.ts';
import { codeOf, messageOf } from '#server/model/error.ts';
import { formatLaunchers } from '#server/model/format.ts';
import { showToast } from '../ui/copy.tsx';
import { useNow } from './clock.tsx';
import { changes, type Resource, reloadCount, useResource } from './resource.ts';
import { sharedState } from './shared-state.ts';
import { fetchApi, TIMEZONE, withQuery } from './source.ts';

export const connection = sharedState<'live' | 'offline' | 'signed-out'>('live');
export const armedRuns = sharedState<ArmedRun[]>([]);

/** The live agents, loaded once for the top bar and whichever view is open. */
export const FleetContext = createContext<Resource<FleetReport>>({});

/** The page polls, because a stream would hold one of the six connections that a browser's tabs share. */
const POLL_MS = 600;
/** A hub that is paused or hung accepts the connection, and never answers. */
const POLL_TIMEOUT_MS = 5000;
const FLEET_MS = 5000;
let build: string | undefined;
let shownVersion: string | undefined;

function noteVersion(storeVersion: string): void {
  const version = `${storeVersion} ${Math.floor(Date.now() / 60_000)}`;
  shownVersion ??= version;
  // A page that nobody sees catches up when it is shown.
  if (version === shownVersion || document.hidden) return;
  shownVersion = version;
  changes.set(changes.get() + 1);
}

async function pollHub(): Promise<void> {
  try {
    const hub = await fetchApi<HubState>('/pulse', { signal: AbortSignal.timeout(POLL_TIMEOUT_MS) });
    if (build && hub.build !== build) location.reload();
    build = hub.build;
    noteVersion(hub.version);
    if (JSON.stringify(hub.armed) !== JSON.stringify(armedRuns.get())) armedRuns.set(hub.armed);
    if (connection.get() !== 'live') reloadCount.set(reloadCount.get() + 1);
    connection.set('live');
  } catch (error) {
    connection.set(codeOf(error) === 'signed-out' ? 'signed-out' : 'offline');
  }
}

export async function keepPolling(): Promise<void> {
  await pollHub();
  setTimeout(keepPolling, POLL_MS);
}

/** Makes a change in the hub, and shows its result or why it failed. Resolves to whether it was made. */
export async function write(path: string, init: RequestInit): Promise<boolean> {
  try {
    await fetchApi(path, init);
    return true;
  } catch (error) {
    showToast(messageOf(error));
    return false;
  } finally {
    await pollHub();
  }
}

/** An agent's state can change with no write to the store. While the hub is away, no state is known. */
export function useFleet(): Resource<FleetReport> {
  const path = withQuery('/fleet', { timezone: TIMEZONE });
  const fleet = useResource<FleetReport>(path, `${changes.use()} ${useNow(FLEET_MS)}`);
  return connection.use() === 'live' ? fleet : { error: 'The hub is away, so the state of the agents is not known.' };
}

/** The agents that have a command of their own, once the hub has named them. */
export function useLaunchers(): string[] {
  return useContext(FleetContext).data?.launchers ?? [];
}

/** A command that starts an agent, for a sentence. */
export function useLaunchExample(): string {
  return formatLaunchers([useLaunchers()[0] ?? 'AGENT']);
}
