// Messages between the hub and a recorder. A run is armed only while they are connected, so a hub's death disarms it.
import * as z from 'zod';
import { DIALECT_IDS } from '#server/model/conversation.ts';
import { HOLD_OUTCOMES, type HoldOutcome } from '#server/model/events/intercept.ts';

export const ArmMessage = z.object({
  type: z.literal('arm'),
  /** `prompts` lets through the requests that only carry tool results. */
  hold: z.enum(['all', 'prompts']),
  timeoutMs: z.int().positive(),
});
export type ArmMessage = z.infer<typeof ArmMessage>;

export const Verdict = z.discriminatedUnion('type', [
  /** With no body, the request goes as the agent sent it. */
  z.object({ type: z.literal('send'), id: z.int(), body: z.string().optional() }),
  z.object({ type: z.literal('reject'), id: z.int() }),
]);
export type Verdict = z.infer<typeof Verdict>;

export function outcomeOf(verdict: Verdict): HoldOutcome {
  if (verdict.type === 'reject') return 'rejected';
  return verdict.body === undefined ? 'sent' : 'edited';
}

/** `extend` starts a held request's time again. */
export const ToRecorder = z.union([ArmMessage, Verdict, z.object({ type: z.literal('extend'), id: z.int() })]);
export type ToRecorder = z.infer<typeof ToRecorder>;

export const FromRecorder = z.discriminatedUnion('type', [
  z.object({ type: z.literal('armed') }),
  z.object({
    type: z.literal('held'),
    request: z.object({
      id: z.int(),
      dialect: z.enum(DIALECT_IDS),
      transport: z.enum(['http', 'websocket']),
      releasesAt: z.number(),
      body: z.string(),
    }),
  }),
  z.object({ type: z.literal('extended'), id: z.int(), releasesAt: z.number() }),
  /** It may come after `gone`. */
  z.object({ type: z.literal('carried'), id: z.int(), by: z.array(z.string()) }),
  z.object({ type: z.literal('gone'), id: z.int(), outcome: z.enum(HOLD_OUTCOMES).optional() }),
]);
export type FromRecorder = z.infer<typeof FromRecorder>;
