import type { Socket } from 'node:net';
import { identify } from '#server/agents/identify.ts';
import { onMessage, sendMessage } from '#server/control/socket.ts';
import { LONGEST_HOLD_SECONDS } from '#server/model/api/intercept.ts';
import { type Prompt, sinceLastReply } from '#server/model/conversation.ts';
import type { HoldOutcome } from '#server/model/events/intercept.ts';
import { asObject, parseJson } from '#server/model/json.ts';
import type { Lane } from '#server/model/turn.ts';
import type { Call, CallHead, Decision } from '#server/proxy/call.ts';
import { decodeBody } from '#server/proxy/decode.ts';
import type { RecordEvent } from '#server/recording/extension.ts';
import { dialectOfCall } from '#server/wire/dialects.ts';
import type { Edits } from './edits.ts';
import { type ArmMessage, type FromRecorder, outcomeOf, ToRecorder } from './protocol.ts';
import { watchSideCalls } from './side-calls.ts';

export interface Holder {
  wants(head: CallHead): boolean;
  decide(call: Call, hungUp: AbortSignal): Promise<Decision>;
  /** Releases what is held, unchanged. */
  close(): void;
}

interface Resolution {
  outcome: HoldOutcome;
  /** The body to send in the place of the agent's. */
  edited?: string;
}

interface Hold {
  settle(resolution: Resolution): void;
  /** Sets the time at which it is released, and returns it. */
  restartClock(): number;
}

/** Side calls, such as titles, summaries and warm-ups, are never held. */
function isWorthHolding({ kind }: Lane, prompt: Prompt, hold: ArmMessage['hold']): boolean {
  if (hold === 'all') return kind === 'main' || kind === 'subagent';
  const added = sinceLastReply(prompt.messages).flatMap(({ blocks }) => blocks);
  return kind === 'main' && !added.some(({ type }) => type === 'tool-result');
}

/** Holds requests for one hub, for as long as it stays connected. The clock runs here, in case the hub hangs. */
export function createHolder(hub: Socket, record: RecordEvent, edits: Edits): Holder {
  const waiting = new Map<number, Hold>();
  const tell = (message: FromRecorder): void => sendMessage(hub, message);
  const sideCalls = watchSideCalls((id, by) => tell({ type: 'carried', id, by }));
  let arming: ArmMessage | undefined;

  function close(): void {
    arming = undefined;
    for (const { settle } of waiting.values()) settle({ outcome: 'released' });
    hub.destroy();
  }

  function awaitResolution(id: number, timeoutMs: number, hungUp: AbortSignal): Promise<Resolution> {
    const latest = Date.now() + LONGEST_HOLD_SECONDS * 1000;
    return new Promise((resolve) => {
      let timer: NodeJS.Timeout | undefined;
      const cancel = (): void => settle({ outcome: 'cancelled' });
      function restartClock(): number {
        const releasesAt = Math.min(latest, Date.now() + timeoutMs);
        clearTimeout(timer);
        timer = setTimeout(() => settle({ outcome: 'released' }), releasesAt - Date.now());
        return releasesAt;
      }
      function settle(resolution: Resolution): void {
        clearTimeout(timer);
        hungUp.removeEventListener('abort', cancel);
        waiting.delete(id);
        tell({ type: 'gone', id, outcome: resolution.outcome });
        resolve(resolution);
      }
      hungUp.addEventListener('abort', cancel);
      waiting.set(id, { settle, restartClock });
      restartClock();
    });
  }

  function carryOut({ outcome, edited }: Resolution, call: Call, original: string): Decision {
    const event = { kind: 'intercept', action: outcome } as const;
    const withheld = { ...event, carriedBy: sideCalls.carriersOf(call.id) };
    if (outcome === 'rejected') {
      record(withheld, { payload: original });
      return { kind: 'refuse', message: 'this request was held and rejected in the dashboard.' };
    }
    if (edited === undefined) {
      record(event);
      return { kind: 'forward', call };
    }
    // By then the proxy has begun to record the call, so the event can point at its turn.
    setImmediate(() => record(withheld, { payload: original, callId: call.id }));
    return { kind: 'forward', call: edits.apply(call, edited) };
  }

  async function decide(call: Call, hungUp: AbortSignal): Promise<Decision> {
    const { id, transport } = call;
    const dialect = dialectOfCall(call);
    if (!arming || !dialect || hungUp.aborted) return { kind: 'forward', call };
    const body = decodeBody(call.headers, call.body).toString();
    const fields = asObject(parseJson(body));
    const prompt = dialect.readPrompt(fields);
    const { lane } = identify(call.headers, fields, prompt);
    if (lane.kind === 'side') sideCalls.passed(lane.label ?? 'unnamed', prompt);
    if (!isWorthHolding(lane, prompt, arming.hold)) return { kind: 'forward', call };
    record({ kind: 'intercept', action: 'held' });
    const releasesAt = Date.now() + arming.timeoutMs;
    tell({ type: 'held', request: { id, dialect: dialect.id, transport, releasesAt, body } });
    sideCalls.held(id, prompt);
    return carryOut(await awaitResolution(id, arming.timeoutMs, hungUp), call, body);
  }

  function receive(message: ToRecorder): void {
    if (message.type === 'arm') {
      arming = message;
      tell({ type: 'armed' });
      return;
    }
    const hold = waiting.get(message.id);
    if (!hold) return;
    if (message.type === 'extend') tell({ type: 'extended', id: message.id, releasesAt: hold.restartClock() });
    else hold.settle({ outcome: outcomeOf(message), edited: message.type === 'send' ? message.body : undefined });
  }

  hub.once('close', close);
  onMessage(hub, ToRecorder, receive);
  return { wants: (head: CallHead) => arming !== undefined && dialectOfCall(head) !== undefined, decide, close };
}
