import { type Describers, joinFacts } from './core.ts';

/** `released` went on unchanged with no decision, and `cancelled` was given up by the agent. */
export const HOLD_OUTCOMES = ['sent', 'edited', 'rejected', 'released', 'cancelled'] as const;
export type HoldOutcome = (typeof HOLD_OUTCOMES)[number];

/**
 * Each `held` is followed by one other action. The payload of `edited` and `rejected` is the request as the agent
 * sent it; the turn has the one that went upstream.
 */
export type InterceptEvent = {
  kind: 'intercept';
  action: 'held' | HoldOutcome;
  /** As in a held request, where it was edited or rejected. */
  carriedBy?: string[];
};

const DETAILS: Record<InterceptEvent['action'], string> = {
  held: 'waiting for you in the dashboard',
  sent: 'unchanged',
  edited: 'changed before it was sent',
  rejected: 'this request was not sent',
  released: 'unchanged, with no decision made',
  cancelled: 'the agent gave it up, and it was not sent',
};

export const INTERCEPT_EVENTS: Describers<InterceptEvent> = {
  intercept: ({ action, carriedBy = [] }) => ({
    label: action,
    detail: joinFacts(
      DETAILS[action],
      carriedBy.length > 0 && `the provider got its prompt in a side call (${carriedBy.join(', ')})`,
    ),
  }),
};
