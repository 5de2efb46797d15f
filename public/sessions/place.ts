// Places within a session: which part of it is open, and at what.
import type { RefObject } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { Address } from '#server/model/api/address.ts';
import type { SearchHit } from '#server/model/ledger.ts';
import { currentAddress, link, move } from '../lib/address.ts';
import { forgetScroll } from '../lib/tab-memory.ts';
import { chosen } from '../ui/parts.tsx';

export const PARTS = { conversation: 'Conversation', calls: 'Model calls', summary: 'Summary' };
export type Part = keyof typeof PARTS;

/** Clears all that the address says of a place within a run. */
export const RUN_START: Partial<Address> = {
  prompt: undefined,
  hit: undefined,
  mark: undefined,
  turn: undefined,
  lane: undefined,
  follow: undefined,
};

export function partOf({ part, turn }: Address): Part {
  return turn ? 'calls' : chosen(PARTS, part);
}

/** To a model call of the open run, with the lists beside it as they are. */
export function callLink(turnId: number): string {
  return link({ turn: String(turnId), tab: undefined, follow: undefined });
}

/** The half of a turn that a search or a key led to. */
export type Hit = Pick<SearchHit, 'turnId' | 'half'>;

export function formatHit({ turnId, half }: Hit): string {
  return `${turnId}.${half}`;
}

export function readHit(text: string | undefined): Hit | undefined {
  const [turnId, half] = text?.split('.') ?? [];
  return half === 'input' || half === 'reply' ? { turnId: Number(turnId), half } : undefined;
}

export function conversationPlace({ run, prompt, hit, mark }: Address): string {
  return `conversation ${[run, prompt, hit, mark]}`;
}

/** Shows a hit in the conversation. With no prompt, as in a subagent's lane, it shows the model call. */
export function showHit(run: string, hit: Hit, prompt: number | null, mark?: string): void {
  const where = prompt === null ? { turn: String(hit.turnId) } : { prompt: String(prompt) };
  const changes = { ...RUN_START, run, part: undefined, tab: undefined, hit: formatHit(hit), mark, ...where };
  forgetScroll(conversationPlace({ ...currentAddress.get(), ...changes }));
  move(changes);
}

/** Ends Follow when the reader scrolls back. `ref` is a scrolling box, or holds one. */
export function useFollowUntilScrolled(ref: RefObject<HTMLElement | null>): boolean {
  const follows = currentAddress.use().follow !== undefined;
  useLayoutEffect(() => {
    if (!follows) return;
    const listening = new AbortController();
    let before = (ref.current?.querySelector('.list') ?? ref.current)?.scrollTop ?? 0;
    function onScroll({ target }: Event): void {
      if (!(target instanceof Element && target.matches('[data-column]'))) return;
      const { scrollTop, scrollHeight, clientHeight } = target;
      if (scrollTop < before && scrollTop + clientHeight < scrollHeight - 1) move({ follow: undefined });
      before = scrollTop;
    }
    ref.current?.addEventListener('scroll', onScroll, { capture: true, signal: listening.signal });
    // The wheel is heard before the box scrolls, so content that arrives just then cannot pull the reader back.
    const onWheel = ({ deltaY }: WheelEvent): unknown => deltaY < 0 && move({ follow: undefined });
    ref.current?.addEventListener('wheel', onWheel, { passive: true, signal: listening.signal });
    return () => listening.abort();
  }, [follows]);
  return follows;
}
