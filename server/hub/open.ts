import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import type { Home } from '#server/config/home.ts';
import { type Address, formatAddress } from '#server/model/api/address.ts';
import { HerdlensError } from '#server/model/error.ts';
import { resolveRun } from '#server/store/resolve-run.ts';
import type { Store } from '#server/store/store.ts';
import { getTurn } from '#server/store/turns.ts';
import { withStore } from '#server/store/with-store.ts';
import { askHub, ensureHub } from './client.ts';

export interface OpenOptions {
  home: Home;
  /** Says which project `last` means. */
  cwd?: string;
  /** Anything that names a run. It opens on its newest prompt. With neither this nor `turnId`, the overview opens. */
  run?: string;
  turnId?: number;
  /** Shows it in the user's browser too. */
  browser?: boolean;
}

export interface Opened {
  /** Signs a browser in, once. It is still unused after `browser`, which gets a link of its own. */
  url: string;
  /** Whether a browser took the page. */
  opened: boolean;
}

/** An opener that is still running after this long has become the browser. */
const OPENER_MS = 1500;

function addressOf(store: Store, { run, turnId, cwd = process.cwd() }: OpenOptions): Address {
  if (turnId !== undefined) {
    const turn = getTurn(store, turnId);
    if (!turn) throw new HerdlensError('no-such-turn', `No turn has the id ${turnId}. It may have been removed.`);
    return { view: 'sessions', run: turn.runId, turn: String(turn.id) };
  }
  if (run === undefined) return { view: 'overview' };
  return { view: 'sessions', run: resolveRun(store, run, cwd).id };
}

async function linkTo(home: Home, address: Address): Promise<string> {
  const link = (await askHub(home, 'link'))?.link;
  if (!link) throw new HerdlensError('hub-failed', 'The hub stopped just as it was asked for a link. Try again.');
  return link + formatAddress(address);
}

function showInBrowser(url: string): Promise<boolean> {
  const opener = process.env.BROWSER || (process.platform === 'darwin' ? 'open' : 'xdg-open');
  const child = execa(opener, [url], { detached: true, stdio: 'ignore', reject: false });
  child.unref();
  const waiting = new AbortController();
  const ended = child.then(({ failed }) => !failed);
  return Promise.race([ended, sleep(OPENER_MS, true, waiting)]).finally(() => waiting.abort());
}

export async function openDashboard(options: OpenOptions): Promise<Opened> {
  const { home, browser } = options;
  const address = await withStore(home, (store) => addressOf(store, options));
  await ensureHub(home);
  const opened = browser === true && (await showInBrowser(await linkTo(home, address)));
  return { url: await linkTo(home, address), opened };
}
