import type { DialectId } from '../conversation.ts';
import { messageOf } from '../error.ts';
import type { HoldOutcome } from '../events/intercept.ts';
import { isObject } from '../json.ts';

/** `prompts` lets through subagents' requests and those that only carry tool results. */
export type HoldMode = 'all' | 'prompts';

/** Agents give up on a request that has had no answer for five minutes. */
export const LONGEST_HOLD_SECONDS = 280;

export interface HeldRequest {
  /** Unique in its run. */
  id: number;
  dialect: DialectId;
  transport: 'http' | 'websocket';
  /** When it will go on unchanged. */
  releasesAt: number;
  /** The purposes of the side calls, such as `title`, in which its prompt has gone to the provider. */
  carriedBy: string[];
}

export interface EndedHold extends Pick<HeldRequest, 'id' | 'carriedBy'> {
  /** Null where an earlier release records the run, and the hub did not decide. */
  outcome: HoldOutcome | null;
}

export interface ArmedRun {
  runId: string;
  hold: HoldMode;
  held: HeldRequest[];
  /** The latest few, oldest first. */
  ended: EndedHold[];
}

/** What a page asks for every moment, to learn whether anything else is worth asking for. */
export interface HubState {
  /** Changes with an upgrade. */
  build: string;
  /** Changes whenever the store does. */
  version: string;
  armed: ArmedRun[];
}

/** Why an edited body cannot be sent, or null. */
export function faultOfEdit(text: string, transport: HeldRequest['transport']): string | null {
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch (error) {
    return `This is not valid JSON: ${messageOf(error)}`;
  }
  if (!isObject(body)) return 'A request must be a JSON object.';
  const isFrame = body.type === 'response.create';
  return transport === 'websocket' && !isFrame ? 'On a WebSocket, "type" must stay "response.create".' : null;
}
