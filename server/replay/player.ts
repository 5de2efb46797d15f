// The gate of a replay or a fork: answers come from the recording up to a point, and from a model after it.
import { errorAnswer } from '../proxy/answers.ts';
import type { Call, Ruling } from '../proxy/call.ts';
import { decodeBody } from '../proxy/decode.ts';
import type { ExtensionFactory } from '../recording/extension.ts';
import { dialectOf } from '../wire/dialects.ts';
import { madeUpAnswer, recordedAnswer, type TextAnswer } from './answers.ts';
import type { Ask } from './ask.ts';
import { contextDiff, driftOf } from './drift.ts';
import { createGraft, type Graft } from './graft.ts';
import { newHandles } from './handles.ts';
import { createListener, type Heard } from './listener.ts';
import { type Line, type LiveOptions, openLine } from './live/line.ts';
import { createLog, type Log } from './log.ts';
import { createMatcher, type Match } from './match.ts';
import { explainMiss } from './miss.ts';
import { createPacer } from './pace.ts';
import { type Move, pathMap, toActual, toKnown } from './paths.ts';
import { isRetrieval, plainCallFinder } from './plain-calls.ts';
import { isAnswered, type Recording, type Take } from './recording.ts';
import { unfinishedCalls } from './tool-calls.ts';

/** The prompt that sets an agent going where the recording has none. No model ever sees it. */
export const GO_ON = 'Go on from where the recording left off.';

export interface ForkPoint {
  /** The conversation so far, in the dialect's own form. */
  prefix: unknown[];
  /** For a program that must be led there through its earlier turns: the turn at which it goes live. */
  ledTo: Take | null;
  /** For such a program. An agent is given its prompt directly. */
  prompt: string | null;
  /** Runs when it gets there. */
  onArrival?(): Promise<void>;
}

export interface PlayerOptions {
  recording: Recording;
  moves?: Move[];
  userHome?: string;
  /** The ids of tool calls that must not run again. */
  skipped?: ReadonlySet<string>;
  /** Without it, nothing reaches any provider. Without `fork`, only requests with no match go live. */
  live?: LiveOptions;
  fork?: ForkPoint;
}

export interface Player {
  extension: ExtensionFactory;
  log: Log;
  /** The answered turns that nobody has asked for yet. */
  unused(): Take[];
}

export function createPlayer(options: PlayerOptions): Player {
  const { recording, moves = [], userHome = '', skipped = new Set(), live, fork } = options;
  const takes = fork && !fork.ledTo ? [] : recording.takes;
  const [known, actual] = [toKnown(moves), toActual(moves, userHome)];
  const [log, listener, matcher, pace] = [createLog(), createListener(known), createMatcher(takes), createPacer(takes)];
  const findPlainCall = plainCallFinder(recording.plainCalls);
  const unfinished = unfinishedCalls(takes);
  const unused = (): Take[] => takes.filter((take) => isAnswered(take) && !matcher.isUsed(take));
  const handles: Move[] = [];
  let line: Line | undefined;
  let graft: Graft | undefined;

  function give({ call, ask }: Heard, { status, headers, body }: TextAnswer): Ruling {
    const mapped = pathMap(handles).response(actual.response(body));
    listener.answered(ask, mapped);
    return { kind: 'answer', call, answer: { status, headers, body: [Buffer.from(mapped)] }, replayed: true };
  }

  function noteDrift(ask: Ask, { ask: recorded, turn }: Take): void {
    const drifts = ask.lane.kind === 'side' ? [] : driftOf(recorded, ask, skipped);
    for (const drift of drifts) log.diverged(drift, turn.seq);
    log.tally.served++;
    if (drifts.length === 0) log.tally.matchedExact++;
    const opens = ask.fromHarness && ask.lane.kind === 'main' && ask.anchor === '' && recorded.anchor === '';
    const diff = opens && contextDiff(recorded, ask);
    if (diff) log.note('The agent describes its tools or surroundings differently than it did.', diff);
  }

  async function serve(heard: Heard, { take, again }: Match): Promise<Ruling> {
    handles.push(...newHandles(take.ask, heard.ask));
    if (!again) noteDrift(heard.ask, take);
    else if (isAnswered(take)) {
      log.diverged(
        { level: 'minor', detail: 'A request came again, and got the same answer', diff: null },
        take.turn.seq,
      );
    }
    if (!fork) await pace(take);
    return give(heard, recordedAnswer(take, heard.ask, skipped));
  }

  function missing(heard: Heard, signal: AbortSignal): Ruling | Promise<Ruling> {
    const { ask } = heard;
    if (ask.lane.kind === 'side' && !line)
      return { kind: 'refuse', message: 'This side call is not in the recording.' };
    if (ask.fromHarness && !line && ask.results.some(({ callId }) => unfinished.has(callId))) {
      log.note('The recording ends in the middle of a turn, and so does the replay.');
      return give(heard, madeUpAnswer(ask, '[The recording ends here.]'));
    }
    const finding = explainMiss(ask, unused());
    const goesLive = line && !fork;
    log.diverged(
      goesLive ? { ...finding, detail: `${finding.detail}. It went live` } : finding,
      finding.sourceSeq ?? undefined,
    );
    if (line && !fork) return line(heard, undefined, signal);
    log.tally.unmatched++;
    return log.stop(`${finding.detail}.`);
  }

  function claim(ask: Ask): Match | undefined {
    const next =
      ask.typed === GO_ON && ask.lane.kind === 'main' && unused().find((take) => take.ask.lane.kind === 'main');
    return next ? matcher.assign(ask, next) : matcher.claim(ask);
  }

  async function playFork(point: ForkPoint, goLive: Line, heard: Heard, signal: AbortSignal): Promise<Ruling> {
    const { ask } = heard;
    const match = claim(ask);
    const { ledTo } = point;
    if (ledTo && match && match.take.turn.seq < ledTo.turn.seq) return serve(heard, match);
    if (!graft && (ledTo ? match?.take === ledTo : ask.lane.kind === 'main')) {
      const prompt = ledTo ? point.prompt : ask.typed === GO_ON ? null : ask.typed;
      graft = createGraft(ask, heard.wholeBody(), point.prefix, prompt);
      await point.onArrival?.();
    }
    const isLost = ledTo && !match && log.tally.liveCalls === 0;
    return isLost ? missing(heard, signal) : goLive(heard, graft, signal);
  }

  function playPlain(call: Call): Ruling {
    const isPost = call.method === 'POST';
    const found = isPost && findPlainCall(call.path, known.json(decodeBody(call.headers, call.body).toString()));
    if (found) {
      log.tally.retrievals++;
      const body = [Buffer.from(actual.response(found.response))];
      const answer = {
        status: found.status,
        headers: [['content-type', found.contentType]] as [string, string][],
        body,
      };
      return { kind: 'answer', call, answer, replayed: true };
    }
    if (line) {
      if (isRetrieval(call.path)) log.tally.liveCalls++;
      return { kind: 'forward', call };
    }
    const detail = `A call to ${call.path.replace(/\?.*/, '')} is not in the recording`;
    if (!isRetrieval(call.path))
      return { kind: 'answer', call, answer: errorAnswer(404, `${detail}.`), replayed: true };
    log.diverged({ level: 'major', detail, diff: null });
    log.tally.unmatched++;
    return log.stop(`${detail}.`);
  }

  async function rule(call: Call, signal: AbortSignal): Promise<Ruling> {
    if (log.tally.stoppedBy) return log.stop(log.tally.stoppedBy);
    const dialect = (call.method === 'POST' || call.transport === 'websocket') && dialectOf(call.path);
    if (!dialect) return playPlain(call);
    const heard = listener.hear(call, dialect);
    if (heard.ask.lane.kind === 'probe') return give(heard, madeUpAnswer(heard.ask));
    if (fork && line) return playFork(fork, line, heard, signal);
    const match = claim(heard.ask);
    return match ? serve(heard, match) : missing(heard, signal);
  }

  const extension: ExtensionFactory = ({ record, relay }) => {
    log.writeTo(record);
    line = live && openLine(live, { listener, log, toActual: actual, upstream: relay.upstream });
    return { gate: { offline: true, wants: () => true, rule } };
  };

  return { extension, log, unused };
}
