import type { Socket } from 'node:net';
import type { Home } from '#server/config/home.ts';
import { connectToControl, onMessage, sendMessage } from '#server/control/socket.ts';
import {
  type ArmedRun,
  type EndedHold,
  faultOfEdit,
  type HeldRequest,
  type HoldMode,
} from '#server/model/api/intercept.ts';
import { HerdlensError } from '#server/model/error.ts';
import type { HoldOutcome } from '#server/model/events/intercept.ts';
import { FromRecorder, outcomeOf, type ToRecorder, type Verdict } from './protocol.ts';

type Held = HeldRequest & { body: string };

export interface HeldRequests {
  held(runId: string, id: number): Held;
  armed(): ArmedRun[];
  /** Resolves once the recorder will hold its next request. */
  arm(runId: string, hold: HoldMode, timeoutMs: number): Promise<void>;
  /** Whatever is held goes on unchanged. */
  disarm(runId: string): void;
  /** Starts its time again, within the longest hold. */
  extend(runId: string, id: number): void;
  decide(runId: string, verdict: Verdict): void;
}

interface Connection {
  recorder: Socket;
  hold: HoldMode;
  held: Map<number, Held>;
  ended: EndedHold[];
}

const REMEMBERED_ENDS = 20;

function noteEnd(connection: Connection, id: number, outcome: HoldOutcome | null): void {
  const request = connection.held.get(id);
  if (request) connection.ended.push({ id, carriedBy: request.carriedBy, outcome });
  connection.held.delete(id);
  // If its time ran out just before a verdict arrived, the recorder's word corrects ours.
  const ended = connection.ended.find((each) => each.id === id);
  if (ended && outcome) ended.outcome = outcome;
  connection.ended = connection.ended.slice(-REMEMBERED_ENDS);
}

function receive(connection: Connection, message: FromRecorder): void {
  const { recorder, held, ended } = connection;
  switch (message.type) {
    case 'armed':
      return void recorder.emit('armed');
    case 'held':
      return void held.set(message.request.id, { ...message.request, carriedBy: [] });
    case 'extended':
      return void Object.assign(held.get(message.id) ?? {}, { releasesAt: message.releasesAt });
    case 'carried': {
      const request = held.get(message.id) ?? ended.find(({ id }) => id === message.id);
      return void Object.assign(request ?? {}, { carriedBy: message.by });
    }
    case 'gone':
      return void noteEnd(connection, message.id, message.outcome ?? null);
  }
}

function notLive(): HerdlensError {
  return new HerdlensError('not-live', 'This run is not being recorded now, so it has no request to hold.');
}

/** The hub's side of Intercept: the runs that it has armed, and the requests waiting in them. */
export function createHeldRequests(home: Home): HeldRequests {
  const connections = new Map<string, Connection>();

  async function connect(runId: string, hold: HoldMode): Promise<Connection> {
    const recorder = await connectToControl(home, runId);
    if (!recorder) throw notLive();
    const connection: Connection = { recorder, hold, held: new Map(), ended: [] };
    connections.set(runId, connection);
    recorder.once('close', () => connections.get(runId) === connection && connections.delete(runId));
    onMessage(recorder, FromRecorder, (message) => receive(connection, message));
    return connection;
  }

  function held(runId: string, id: number): Held {
    const request = connections.get(runId)?.held.get(id);
    if (request) return request;
    throw new HerdlensError('not-held', 'That request is no longer held: it was sent on, or the agent gave it up.');
  }

  return {
    held,
    armed: (): ArmedRun[] =>
      Array.from(connections, ([runId, connection]) => ({
        runId,
        hold: connection.hold,
        held: Array.from(connection.held.values(), ({ body: _, ...request }) => request),
        ended: connection.ended,
      })),
    async arm(runId: string, hold: HoldMode, timeoutMs: number): Promise<void> {
      const connection = connections.get(runId) ?? (await connect(runId, hold));
      connection.hold = hold;
      sendMessage<ToRecorder>(connection.recorder, { type: 'arm', hold, timeoutMs });
      await new Promise((resolve, reject) =>
        connection.recorder.once('armed', resolve).once('close', () => reject(notLive())),
      );
    },
    disarm(runId: string): void {
      connections.get(runId)?.recorder.destroy();
      connections.delete(runId);
    },
    extend(runId: string, id: number): void {
      held(runId, id);
      sendMessage<ToRecorder>((connections.get(runId) as Connection).recorder, { type: 'extend', id });
    },
    decide(runId: string, verdict: Verdict): void {
      const { transport } = held(runId, verdict.id);
      const fault = verdict.type === 'send' && verdict.body !== undefined && faultOfEdit(verdict.body, transport);
      if (fault) throw new HerdlensError('bad-edit', `${fault} The request is still held.`);
      const connection = connections.get(runId) as Connection;
      noteEnd(connection, verdict.id, outcomeOf(verdict));
      sendMessage<ToRecorder>(connection.recorder, verdict);
    },
  };
}
