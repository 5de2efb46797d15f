// One pass from Herdr's snapshot and the store to all that the user sees.
import { isDeepStrictEqual } from 'node:util';
import type { Env } from '#server/config/home.ts';
import { messageOf } from '#server/model/error.ts';
import type { Pane } from '#server/model/pane.ts';
import type { AgentStatus } from '#server/model/status.ts';
import { fleet } from '#server/signals/fleet.ts';
import { spendToday } from '#server/signals/overview.ts';
import { followSpells } from '#server/spells/follow.ts';
import { livePanes, writePanes } from '#server/store/panes.ts';
import { dataVersion, type Store } from '#server/store/store.ts';
import { isHerdrAbsent } from '../client.ts';
import { type Plugin, showMessage } from '../plugin.ts';
import type { Snapshot } from '../protocol.ts';
import { relaunch, takeRelaunches } from '../relaunch.ts';
import { sessionRegistry } from '../sessions.ts';
import { readSettings } from '../settings.ts';
import { isIn } from '../status.ts';
import { createTabBar, renderTabBar } from '../tab-bar.ts';
import { createPaneLinker } from './link-panes.ts';
import type { Log } from './log.ts';
import { createNotifier } from './notify.ts';
import { isBusy } from './pane-agent.ts';
import { createPublisher } from './publish.ts';
import { createRestorer } from './restore.ts';
import { createSessionReporter } from './session-reports.ts';
import { type Figures, faultTokens, setAttentionOrder, sidebarTokens } from './sidebar.ts';
import { createWitness } from './witnesses.ts';
import { createWorkspaceSpends } from './workspace-spends.ts';

/** Some signals arise from nothing but time: a stall while an agent works, a cold cache while it rests. */
const RECOMPUTE_MS = { busy: 9000, resting: 29_000 };

interface Refresher {
  /** `isFresh` if Herdr has only just given the snapshot. */
  refresh(snapshot: Snapshot, width: number, now: number, isFresh: boolean): Promise<void>;
  /** Whether something is about to change that no event will tell of. */
  isExpecting(now: number): boolean;
  /** For when the server may be a new one, which has lost the agent view. */
  forgetView(): void;
  /** Removes all of our tokens from Herdr. */
  withdraw(snapshot: Snapshot): Promise<void>;
  /** Finishes what it has begun in the store. */
  close(): Promise<void>;
}

/** What affects pane links, besides the store. Tokens are left out, since we write them ourselves. */
function fingerprintOf({ panes, workspaces, tabs, agents }: Snapshot, known: Pane[], env: Env): string {
  const registry = sessionRegistry(env);
  const records = [...workspaces, ...panes].map((record) => ({ ...record, tokens: null }));
  return JSON.stringify([tabs, agents, records, known.map(({ agent, pid }) => registry(agent, pid))]);
}

export function createRefresher(plugin: Plugin, store: Store, log: Log): Refresher {
  const { herdr, home } = plugin;
  const linkPanes = createPaneLinker(herdr, store, plugin.env);
  const witness = createWitness(plugin, store);
  const publish = createPublisher(herdr);
  const notifier = createNotifier(plugin, store);
  const reportSessions = createSessionReporter(plugin, store);
  const restorer = createRestorer(plugin, store);
  const workspaces = createWorkspaceSpends(store, herdr.socket);
  const spells = followSpells(store, herdr.socket, log);
  const showInTabBar = createTabBar(herdr.socket);
  const noFigures: Figures & { line: string } = { agents: [], spends: new Map(), line: '' };
  let last = { fingerprint: '', version: 0, at: 0, linked: [] as Pane[], panes: [] as Pane[], ...noFigures };
  let everyAgent: AgentStatus[] = [];
  let storedPanes: Pane[] | undefined;
  let hasView: boolean | undefined;

  /**
   * Reads the store only when something has changed, so that an idle watcher costs next to nothing. Only an agent's own
   * news is urgent. The other agents and the workspaces' totals wait for the next snapshot, which comes within a second.
   */
  async function recompute(snapshot: Snapshot, now: number, isFresh: boolean): Promise<void> {
    const fingerprint = isFresh ? fingerprintOf(snapshot, last.panes, plugin.env) : '';
    const version = dataVersion(store);
    const maxAgeMs = RECOMPUTE_MS[last.panes.some(({ state }) => isBusy(state)) ? 'busy' : 'resting'];
    const isSame = isFresh && fingerprint === last.fingerprint && version === last.version && now - last.at < maxAgeMs;
    const elsewhere = livePanes(store, herdr.socket);
    const linked = isSame ? last.linked : await linkPanes(snapshot, elsewhere, now);
    const panes = await witness.observe(linked, isFresh ? snapshot : undefined, now);
    if (isSame && isDeepStrictEqual(panes, last.panes)) return;
    everyAgent = fleet(store, { now, panes: [...panes, ...elsewhere], earlier: isFresh ? [] : everyAgent });
    spells.observe(everyAgent, now);
    const agents = everyAgent.filter(isIn(herdr.socket));
    const [spends, line] = [workspaces.count(snapshot, agents, now), renderTabBar(agents, spendToday(store, now))];
    last = { fingerprint, version, at: now, linked, panes, agents, spends: isFresh ? spends : last.spends, line };
  }

  async function save(snapshot: Snapshot, now: number): Promise<void> {
    // This comes first, because only the stored panes show which sessions a restart has ended.
    restorer.note(snapshot, last.panes, now);
    if (!isDeepStrictEqual(last.panes, storedPanes)) writePanes(store, herdr.socket, last.panes);
    storedPanes = last.panes;
    workspaces.save();
  }

  async function order(isRanked: boolean): Promise<void> {
    if (hasView !== isRanked) await setAttentionOrder(herdr, isRanked);
    hasView = isRanked;
  }

  async function startRelaunches(): Promise<void> {
    for (const pane of takeRelaunches(store, herdr.socket, last.panes)) {
      // Not awaited: an agent can take seconds to quit.
      relaunch(plugin, store, pane)
        .catch((error) => showMessage(plugin, messageOf(error)))
        .catch(log);
    }
  }

  async function refresh(snapshot: Snapshot, width: number, now: number, isFresh: boolean): Promise<void> {
    await recompute(snapshot, now, isFresh);
    const { isRanked, mode } = readSettings(home, log);
    const tokens = sidebarTokens(last, width, isRanked, now);
    // Each call to Herdr can take 100 ms, so the badges do not wait for the screens.
    const [hasNews] = await Promise.all([
      witness.readScreens(last.agents, now, isFresh),
      publish(snapshot, tokens, now),
    ]);

    // After the badges, and each by itself: most of these write to the store, which may be busy. The next pass tries again.
    await save(snapshot, now).catch(log);
    await showInTabBar(last.line).catch(log);
    await order(isRanked).catch(log);
    await notifier.notify(last.agents, mode, now).catch(log);
    await reportSessions(last.agents, now).catch(log);
    await startRelaunches().catch(log);
    await restorer.resume(snapshot, now).catch(log);
    if (hasNews) await refresh(snapshot, width, now, false);
  }

  return {
    refresh: (snapshot, width, now, isFresh) =>
      refresh(snapshot, width, now, isFresh).catch(async (error) => {
        log(error);
        if (isHerdrAbsent(error)) return;
        await publish(snapshot, faultTokens(snapshot), now);
        await showInTabBar('herdlens: run doctor');
      }),
    isExpecting: (now) => witness.isExpecting(now) || notifier.isOwing(),
    close: spells.close,
    forgetView: () => (hasView = undefined),
    withdraw: (snapshot) => publish(snapshot, new Map(), Date.now()),
  };
}
