import type { Describers } from './core.ts';

/** The payload of `edited` is the request as the agent sent it; the turn has the one that went upstream. */
export type InterceptEvent = { kind: 'intercept'; action: 'held' | 'sent' | 'edited' | 'rejected' | 'released' };

export const INTERCEPT_EVENTS: Describers<InterceptEvent> = {
  intercept: ({ action }) => ({ label: action, detail: '' }),
};
