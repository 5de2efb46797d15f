import type { Describers } from './core.ts';

/**
 * Each `held` is followed by one other action. The payload of `edited` and `rejected` is the request as the agent
 * sent it; the turn has the one that went upstream.
 */
export type InterceptEvent = { kind: 'intercept'; action: 'held' | 'sent' | 'edited' | 'rejected' | 'released' };

const DETAILS: Record<InterceptEvent['action'], string> = {
  held: 'waiting for you in the dashboard',
  sent: 'unchanged',
  edited: 'the original is kept here',
  rejected: 'the provider never saw it',
  released: 'unchanged, with no decision made',
};

export const INTERCEPT_EVENTS: Describers<InterceptEvent> = {
  intercept: ({ action }) => ({ label: action, detail: DETAILS[action] }),
};
