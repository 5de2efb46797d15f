import { existsSync, readdirSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { configPath, type Section } from '#server/config/config.ts';
import type { Home } from '#server/config/home.ts';
import { askHub } from '#server/hub/client.ts';
import { dashboardSettings } from '#server/hub/settings.ts';
import { usage } from '#server/ledger/usage.ts';
import { formatSpend, promptTokens } from '#server/model/cost.ts';
import { formatBytes, formatPercent, oneLine, plural, shellQuote } from '#server/model/format.ts';
import { DAY_MS } from '#server/model/time.ts';
import { newestRunWithGap } from '#server/store/runs.ts';
import { quickCheck, type Store, storeBytes, storePath } from '#server/store/store.ts';
import { importShortfall } from '#server/store/transcripts/unread.ts';
import { withStore } from '#server/store/with-store.ts';
import { hasShim, shimPath } from '#src/setup/shim.ts';
import { type Check, check, type DoctorContext, type Finding, fail, ok, warn } from './check.ts';
import { checkConfig } from './config.ts';
import { agentChecks, checkGit, checkNode } from './programs.ts';
import { checkSnapshots } from './snapshots.ts';

/** SQLite's check reads the whole file. */
const LARGEST_CHECKED_BYTES = 1024 ** 3;

function checkStore(store: Store): Finding {
  const path = storePath(store.home);
  const size = storeBytes(store);
  const isChecked = size <= LARGEST_CHECKED_BYTES;
  const verdict = isChecked ? quickCheck(store) : 'ok';
  if (verdict !== 'ok') {
    return fail(
      `${path} is damaged (${oneLine(verdict)}).`,
      'Move it elsewhere to keep it, and a new one will be made.',
    );
  }
  // Takes the write lock, as a recorder must.
  store.transaction(() => undefined);
  const { dataDir } = store.home;
  if (statSync(dataDir).mode & 0o077) {
    return warn(`Other users can enter ${dataDir}.`, `Run \`chmod 700 ${shellQuote(dataDir)}\`.`);
  }
  return ok(`${path}, ${formatBytes(size)}${isChecked ? '' : ', too large to check for damage'}`);
}

function checkSetAside({ dataDir }: Home): Finding {
  const names = (existsSync(dataDir) ? readdirSync(dataDir) : []).filter((name) =>
    /^store\.damaged-\d+\.db$/.test(name),
  );
  if (names.length === 0) return ok('none');
  return warn(
    `A damaged store was set aside, and its runs are not listed: ${names.map((name) => join(dataDir, name)).join(', ')}`,
    "`herdlens import` brings back what the agents' transcripts hold, and `sqlite3 FILE .recover` may save more. Then delete the file.",
  );
}

function checkUsage(store: Store): Finding {
  const { totals, rows } = usage(store, { by: 'model', since: '24h' });
  const runWithGap = newestRunWithGap(store, Date.now() - DAY_MS);
  const cacheHit = formatPercent(totals.cacheRead / (promptTokens(totals) || 1));
  const detail = rows[0]
    ? `${plural(totals.turns, 'turn')} in 24 hours, ${formatSpend(totals)}, ${cacheHit} from cache, most on ${rows[0].key}`
    : 'no turns in 24 hours';
  const shortfall = importShortfall(store, 'usage');
  if (!runWithGap) return ok(shortfall ? `${detail}. ${shortfall}` : detail);
  return warn(
    `${detail}; a part of ${runWithGap.id} could not be recorded.`,
    `\`herdlens show ${runWithGap.id}\` gives the reason.`,
  );
}

function checkPrices(store: Store): Finding {
  const { unpricedModels } = usage(store, { by: 'model' });
  if (unpricedModels.length === 0) return ok('every model in use has a price');
  return warn(
    `No price is known for ${unpricedModels.join(', ')}, so totals are lower bounds.`,
    `Run \`herdlens prices update\`, or add rates under [prices] in ${configPath(store.home)}, then \`herdlens prices reprice\`.`,
  );
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().on('error', () => resolve(false));
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
}

async function checkHub(home: Home): Promise<Finding> {
  const hub = await askHub(home, 'status');
  if (hub) return ok(`running on port ${hub.port}, as process ${hub.pid}`);
  const { port } = dashboardSettings(home);
  if (await isFree(port)) return ok('not running; `herdlens open` starts it');
  return warn(
    `Another program has port ${port}, so the dashboard will not be at its usual address.`,
    `\`lsof -i :${port}\` names it. Stop it, or set another port under [dashboard] in the config.`,
  );
}

async function storeChecks({ home }: DoctorContext): Promise<Check[]> {
  const store = await check('store', () => withStore(home, checkStore));
  const setAside = await check('damaged stores', () => checkSetAside(home));
  if (store.status === 'fail') return [store, setAside];
  return [
    store,
    setAside,
    await check('usage', () => withStore(home, checkUsage)),
    await check('prices', () => withStore(home, checkPrices)),
  ];
}

async function checkShim({ home, env }: DoctorContext): Promise<Finding> {
  const shim = shimPath(home, 'herdlens');
  const { failed } = await execa(shim, ['--version'], { env, extendEnv: false, stdin: 'ignore', reject: false });
  if (!failed) return ok(shim);
  return fail(
    `${shim} names a copy of herdlens that is gone, so typed agents and the status line are not recorded.`,
    'Run `herdlens shell-init` or `herdlens install statusline` again.',
  );
}

/** Starts the checks that need no Herdr, in groups that finish separately. A plugin passes its config sections. */
export function startChecks(context: DoctorContext, moreSections: Section<unknown>[] = []): Promise<Check | Check[]>[] {
  const { home, env } = context;
  return [
    check('node', () => checkNode(process.versions.node)),
    check('git', () => checkGit(env)),
    check('config', () => checkConfig(home, moreSections)),
    agentChecks(context),
    storeChecks(context),
    check('snapshots', () => checkSnapshots(home)),
    check('hub', () => checkHub(home)),
    ...(hasShim(home) ? [check('shim', () => checkShim(context))] : []),
  ];
}
