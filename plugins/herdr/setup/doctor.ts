// Doctor's checks of Herdr and of the plugin within it.
import { join } from 'node:path';
import { fleet } from '#server/signals/fleet.ts';
import { withStore } from '#server/store/with-store.ts';
import { type Check, check, type Finding, fail, gatherChecks, ok, warn } from '#src/doctor/check.ts';
import { startChecks } from '#src/doctor/doctor.ts';
import { ignoreAbsence } from '../cli.ts';
import type { Plugin } from '../plugin.ts';
import { isAtLeast, PLUGIN_ID } from '../protocol.ts';
import { notificationSettings, sidebarSettings } from '../settings.ts';
import { isIn, type PaneStatus } from '../status.ts';
import { nudgeWatcher } from '../wake.ts';
import { configFaults, herdrConfigText, installedVersion, toastDelivery } from './herdr-config.ts';
import { bindingsIn } from './keys.ts';
import { registryEntry } from './link.ts';
import { missedAgentChecks } from './missed-agents.ts';
import { hasRows, listsLackingRows } from './rows.ts';

const OLDEST_HERDR = '0.8.0';

async function checkVersion(plugin: Plugin): Promise<Finding> {
  const version = await installedVersion(plugin).catch(ignoreAbsence);
  if (!version)
    return warn(
      'There is no `herdr` on the PATH. All but the badges and panes work without it.',
      'Install Herdr, then run `herdlens install`.',
    );
  return isAtLeast(version, OLDEST_HERDR)
    ? ok(version)
    : fail(`Herdr ${version} is too old.`, `Update it to ${OLDEST_HERDR} or later.`);
}

async function checkSocket({ herdr }: Plugin): Promise<Finding> {
  const pong = await herdr.call('ping', {}).catch(ignoreAbsence);
  return pong
    ? ok(`Herdr ${pong.version} answers on ${herdr.socket}`)
    : warn(`No Herdr is listening on ${herdr.socket}.`, 'Start Herdr.');
}

async function checkPlugin(plugin: Plugin): Promise<Finding> {
  const entry = await registryEntry(plugin);
  if (!entry?.enabled)
    return fail(`The plugin is ${entry ? 'disabled' : 'not linked'} in Herdr.`, 'Run `herdlens install`.');
  if (entry.warnings.length > 0)
    return fail(`Herdr says: ${entry.warnings.join('; ')}`, 'Run `herdlens install` from a whole copy of herdlens.');
  return ok(`${entry.version} at ${entry.plugin_root}`);
}

async function checkHerdrConfig(plugin: Plugin): Promise<Finding> {
  const { configFile } = plugin.paths;
  const faults = await configFaults(plugin);
  return faults.length === 0
    ? ok(configFile)
    : fail(faults.join(' '), `Mend ${configFile}: Herdr may ignore all of it at its next start.`);
}

function checkRows(plugin: Plugin): Finding {
  const text = herdrConfigText(plugin);
  const lacking = listsLackingRows(text);
  const fix = 'Run `herdlens install sidebar`.';
  if (!hasRows(text)) return fail("Herdr's sidebar has no rows for the badges, so none is drawn.", fix);
  if (lacking.length === 0) return ok('the badges and the workspace total have their rows');
  const shadows = lacking.some((list) => list.includes('rows_by_agent'))
    ? " An agent's own rows shadow the common ones."
    : '';
  return warn(`Rows of ours are missing from ${lacking.join(', ')}, or are out of date.${shadows}`, fix);
}

function checkKeys(plugin: Plugin): Finding {
  const bindings = bindingsIn(herdrConfigText(plugin));
  const bound = bindings.filter(({ key }) => key);
  if (bound.length === 0) return warn('No key is bound to an action of herdlens.', 'Run `herdlens install`.');
  return ok(`${bound.length} of ${bindings.length} actions have a key`);
}

function checkToasts(plugin: Plugin): Finding {
  const [delivery, { mode }] = [toastDelivery(plugin), notificationSettings(plugin.home)];
  if (delivery !== 'off' || mode === 'off')
    return ok(`Herdr's toasts are "${delivery}", and our notifications "${mode}"`);
  return warn(
    "Herdr's toasts are off, so no notification reaches you.",
    'Choose under Notifications in `herdlens install --choose`.',
  );
}

async function checkWatcher({ paths }: Plugin): Promise<Finding> {
  if (await nudgeWatcher(paths.socket)) return ok('running');
  return fail(
    'The watcher is not running, so no badge is updated.',
    `Run \`herdr plugin action invoke refresh --plugin ${PLUGIN_ID}\`. If it stops again, read ${join(paths.pluginState, 'watcher.log')}.`,
  );
}

function checkPane({ agent, name, pane: { link } }: PaneStatus): Finding {
  const who = `${name} (${agent})`;
  switch (link.kind) {
    case 'recorded':
      return ok(`${who} is recorded, as ${link.runId}`);
    case 'transcript':
      return ok(
        `${who} is not recorded; its figures are from the transcript of ${link.inferred ? 'the one session that fits' : 'the session that it or Herdr names'}, ${link.sessionId}`,
      );
    case 'none':
      return warn(`${who} is not linked. ${link.reason}`, link.remedy);
  }
}

async function paneChecks({ home, paths }: Plugin): Promise<Check[]> {
  // The store has a check of its own.
  const agents = (await withStore(home, fleet).catch(() => undefined)) ?? [];
  return agents.filter(isIn(paths.socket)).map((agent) => ({ name: `pane ${agent.pane.paneId}`, ...checkPane(agent) }));
}

async function herdrChecks(plugin: Plugin): Promise<Check[]> {
  const run = (name: string, findingOf: (plugin: Plugin) => Finding | Promise<Finding>): Promise<Check> =>
    check(name, () => findingOf(plugin));
  const [version, socket] = await Promise.all([run('herdr', checkVersion), run('herdr socket', checkSocket)]);
  if (version.status !== 'ok') return [version];
  const [linked, ...settings] = await Promise.all([
    run('plugin', checkPlugin),
    run('herdr config', checkHerdrConfig),
    run('sidebar rows', checkRows),
    run('key bindings', checkKeys),
    run('toasts', checkToasts),
  ]);
  const isLive = socket.status === 'ok' && linked.status === 'ok';
  const live = isLive ? [await run('watcher', checkWatcher), ...(await paneChecks(plugin))] : [];
  return [version, socket, linked, ...settings, ...(await missedAgentChecks(plugin)), ...live];
}

export async function doctorWithHerdr(
  plugin: Plugin,
  onProgress?: (checks: Check[]) => void,
): Promise<{ checks: Check[] }> {
  const { home, env, origin } = plugin;
  const own = startChecks({ home, env, cwd: origin.cwd }, [sidebarSettings, notificationSettings]);
  return { checks: await gatherChecks([...own, herdrChecks(plugin)], onProgress) };
}
