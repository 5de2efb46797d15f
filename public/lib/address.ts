// The reader's place. It lives in the page's address, so a reload, a link, Back and Forward all lead to it.
import { useLayoutEffect } from 'preact/hooks';
import { type Address, formatAddress, parseAddress, type View } from '#server/model/api/address.ts';
import { sharedState } from './shared-state.ts';
import { recall, remember } from './tab-memory.ts';

export const currentAddress = sharedState(parseAddress(location.hash));

/** Safari refuses more than a hundred history changes in ten seconds, which a held key outruns. */
const WRITE_EVERY_MS = 120;
let pause: number | undefined;
let knownHash = location.hash;
/** The list whose rows the reader is stepping through by key. */
let steppingIn: string | undefined;

function setAddress(address: Address): void {
  remember(`view ${address.view}`, address);
  currentAddress.set(address);
}

function writeUrl(): void {
  // If the browser has moved on, the page is about to be told, and must not take the reader back.
  if (location.hash !== knownHash || knownHash === link({})) return;
  history.replaceState(null, '', link({}));
  knownHash = location.hash;
}

function writeUrlSoon(): void {
  if (pause !== undefined) return;
  writeUrl();
  pause = setTimeout(() => {
    pause = undefined;
    if (knownHash !== link({})) writeUrlSoon();
  }, WRITE_EVERY_MS);
}

function readUrl(): void {
  knownHash = location.hash;
  steppingIn = undefined;
  setAddress(parseAddress(knownHash));
}

readUrl();
addEventListener('popstate', readUrl);
// The entry that a link or a reload leaves must hold the latest move.
addEventListener('click', writeUrl, { capture: true });
addEventListener('beforeunload', writeUrl);

/** The link to the current address with some fields changed. */
export function link(changes: Partial<Address>): string {
  return formatAddress({ ...currentAddress.get(), ...changes });
}

/** Changes the address within a view, without adding to the browser's history. */
export function move(changes: Partial<Address>): void {
  setAddress(parseAddress(link(changes)));
  writeUrlSoon();
}

/** Call it before a `move`, and Back returns to here. A series of steps through one `list` counts as one move. */
export function keepPlace(list?: string): void {
  if (list !== undefined && list === steppingIn) return;
  steppingIn = list;
  writeUrl();
  history.pushState(null, '', location.href);
  clearTimeout(pause);
  pause = undefined;
}

/** Goes somewhere else, as a link does. */
export function go(address: Address): void {
  if (formatAddress(address) === link({})) return;
  keepPlace();
  setAddress(address);
  writeUrlSoon();
}

/** Where the reader last was in a view, unless that was in another run than `run`. */
export function lastPlaceIn(view: View, run?: string): Address {
  const last = recall<Address>(`view ${view}`);
  return last && (run === undefined || last.run === run) ? last : { view, run };
}

export function turnLink(run: string, turn: number | undefined, tab?: string): string {
  return formatAddress({ view: 'sessions', run, turn: turn?.toString(), tab });
}

/** Puts the run that a view chose by itself into the address, so that it stays chosen and the link leads to it. */
export function useDefaultRun(run: string | undefined): void {
  const { view, run: named } = currentAddress.use();
  useLayoutEffect(() => {
    if (run && run !== named && view === currentAddress.get().view) move({ run });
  }, [run, named]);
}
