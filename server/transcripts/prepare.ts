// Makes what a reader found ready to store. It needs no store, so any thread can do it. All text is redacted here.
import { newestPrompt } from '#server/agents/tools/last-prompt.ts';
import type { Found, FoundFields, FoundTurn } from '#server/agents/transcript/format.ts';
import type { Exchange } from '#server/model/conversation.ts';
import type { Cost } from '#server/model/cost.ts';
import { oneLine } from '#server/model/format.ts';
import { promptLine } from '#server/model/prompt.ts';
import type { Prices } from '#server/pricing/prices.ts';
import { windowOf } from '#server/pricing/windows.ts';
import { digestInput, digestReply, inputText, replyText } from '#server/recording/digest.ts';
import type { Packer } from '#server/recording/packer.ts';
import { indexTerms } from '#server/store/search-terms.ts';
import { hashMark } from '#server/store/transcripts/marks.ts';
import type { Ending, TurnText } from '#server/store/transcripts/turns.ts';
import type { Job } from './jobs.ts';

export interface Services {
  packer: Packer;
  prices: Prices;
}

export interface PreparedText extends TurnText {
  replyBlocks: number;
  inputTerms: string;
  replyTerms: string;
}

type Unchanged =
  | 'kind'
  | 'sessionId'
  | 'cwd'
  | 'lane'
  | 'model'
  | 'usage'
  | 'billing'
  | 'contextTokens'
  | 'branchedFrom'
  | 'awaitsUsage';

/** Its marks are hashed. */
export interface PreparedTurn extends Pick<FoundTurn, Unchanged>, Ending {
  key: string;
  marks: number[];
  markForCopies?: number;
  originalMark?: number;
  startedAt: number;
  endedAt: number;
  cost: Cost;
  /** The start of the prompt that it carries. A run is named after its first. */
  title: string | null;
  /** Absent in the usage pass. */
  text?: PreparedText;
}

export type Prepared = PreparedTurn | Exclude<Found, FoundTurn>;

const ERROR_CHARACTERS = 500;

function prepareText(packer: Packer, agent: string, found: FoundTurn): PreparedText {
  const json = JSON.stringify({ input: found.input, reply: found.reply });
  const { text, piece } = packer.pack(json, 'json');
  const { input, reply }: Exchange = text === json ? found : JSON.parse(text);
  return {
    // Only replay reads the vault, and a transcript cannot be replayed.
    // They are copies because a view would take its whole buffer to the thread that stores it.
    exchange: { hash: new Uint8Array(piece.hash), data: new Uint8Array(piece.data) },
    input: digestInput(input),
    reply: digestReply(reply, packer),
    window: windowOf({
      agent,
      model: found.model,
      declaredTokens: found.declaredTokens,
      requestHeaders: [['anthropic-beta', found.betas ?? '']],
      promptTokens: found.contextTokens,
    }),
    rules: packer.takeFindings(),
    replyBlocks: reply.length,
    inputTerms: found.lane.kind === 'side' ? '' : indexTerms(inputText(input)),
    replyTerms: indexTerms(replyText(reply)),
  };
}

function titleOf(packer: Packer, { lane, input }: FoundTurn): string | null {
  const prompt = lane.kind === 'main' ? newestPrompt(input).text : null;
  return prompt === null ? null : promptLine(packer.clean(prompt));
}

function prepareTurn({ packer, prices }: Services, { transcript, pass }: Job, found: FoundTurn): PreparedTurn {
  const { markForCopies, originalMark } = found;
  const marks = found.marks.map(hashMark);
  const error = found.error && oneLine(packer.clean(found.error), ERROR_CHARACTERS);
  const text = pass === 'usage' ? undefined : prepareText(packer, transcript.folder.agent, found);
  const title = text ? (text.input.prompt ?? text.input.summarizedPrompt ?? null) : titleOf(packer, found);
  return {
    kind: 'turn',
    key: (marks[0] ?? hashMark('')).toString(36),
    marks,
    markForCopies: markForCopies === undefined ? undefined : hashMark(markForCopies),
    originalMark: originalMark === undefined ? undefined : hashMark(originalMark),
    sessionId: found.sessionId,
    branchedFrom: found.branchedFrom,
    cwd: found.cwd,
    lane: found.lane,
    startedAt: found.at,
    endedAt: found.endedAt,
    responseId: found.responseId,
    outcome: found.outcome,
    status: found.status,
    stopReason: found.stopReason,
    model: found.model,
    usage: found.usage,
    awaitsUsage: found.awaitsUsage,
    billing: found.billing,
    contextTokens: found.contextTokens,
    cost: prices.cost(found),
    error,
    title,
    text,
  };
}

function prepareFields(packer: Packer, fields: FoundFields): FoundFields {
  const { title, login, branch, branchChanges } = packer.clean(fields);
  return {
    login,
    branch: branch && oneLine(branch),
    branchChanges: branchChanges?.map((change) => ({ ...change, branch: change.branch && oneLine(change.branch) })),
    title: title && oneLine(title),
  };
}

function prepare(services: Services, job: Job, found: Found): Prepared {
  // What was redacted in a title is counted with the text that it comes from, or not at all.
  services.packer.takeFindings();
  if (found.kind === 'turn') return prepareTurn(services, job, found);
  return found.kind === 'fields' ? { ...found, fields: prepareFields(services.packer, found.fields) } : found;
}

/** A later finding replaces an earlier one with the same key: a run's title, or a minute's quota reading. */
function replacementKey(found: Found): string | undefined {
  if (found.kind === 'quota') return String(Math.floor(found.at / 60_000));
  return found.kind === 'fields' ? found.sessionId + Object.keys(found.fields) : undefined;
}

/** Events and windows depend on the timeline, which the usage pass does not write. */
function isForUsage({ kind }: Found): boolean {
  return kind !== 'event' && kind !== 'requested-model';
}

/** Replaceable findings go last, since the turn that starts their run may be found after them. */
export function prepareAll(services: Services, job: Job, found: readonly Found[]): Prepared[] {
  const wanted = job.pass === 'usage' ? found.filter(isForUsage) : found;
  const latest = new Map(wanted.map((each) => [replacementKey(each), each]));
  latest.delete(undefined);
  const findings = [...wanted.filter((each) => replacementKey(each) === undefined), ...latest.values()];
  return findings.map((each) => prepare(services, job, each));
}
