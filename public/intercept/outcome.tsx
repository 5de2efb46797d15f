// What the provider got, in words.
import type { VNode } from 'preact';
import type { EndedHold } from '#server/model/api/intercept.ts';
import type { HoldOutcome } from '#server/model/events/intercept.ts';

const OUTCOMES: Record<HoldOutcome, string> = {
  sent: 'was sent unchanged.',
  edited: 'was sent with your edit.',
  rejected:
    'was rejected, and not sent. The agent may keep it in its history, and then sends it again with your next prompt.',
  released: 'ran out of time, and went to the provider unchanged.',
  cancelled: 'was given up by the agent, and not sent.',
};
const UNKNOWN = 'is no longer held. Unless the agent gave it up, it went to the provider unchanged.';

export function outcomeSentence(id: number, outcome: EndedHold['outcome'] | undefined): string {
  return `Request ${id} ${outcome ? OUTCOMES[outcome] : UNKNOWN}`;
}

export function Carried({ by }: { by: string[] }): VNode | null {
  if (by.length === 0) return null;
  return (
    <p class="callout warn" role="status">
      The provider already has this prompt: the agent sent it in a side call ({by.join(', ')}), and those are not held.
    </p>
  );
}
