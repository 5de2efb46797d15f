import { randomBytes } from 'node:crypto';
import type { Block, Message } from '#server/model/conversation.ts';
import { NO_USAGE, promptTokens, type Usage } from '#server/model/cost.ts';
import type { RunStart } from '#server/model/run.ts';
import { MAIN_LANE } from '#server/model/turn.ts';
import { digestInput, digestReply } from '#server/recording/digest.ts';
import { createPacker } from '#server/recording/packer.ts';
import { createRedactor } from '#server/redact/redactor.ts';
import type { Change, PackedRequest, TurnEnd, TurnStart } from '#server/store/change.ts';
import { loadKeys } from '#server/store/vault.ts';
import { applyChanges } from '#server/store/write/apply.ts';

export type SeedTurn = Partial<Omit<TurnStart & TurnEnd, 'usage'>> & {
  usage?: Partial<Usage> | null;
  input?: Message[];
  reply?: Block[];
  request?: PackedRequest;
  /** Leaves it streaming. */
  open?: boolean;
};

export function runStart(fields: Partial<RunStart> = {}): RunStart {
  const id = `run_${randomBytes(6).toString('hex')}`;
  const place = { project: '/srv/shop', cwd: '/srv/shop', args: [], env: {}, account: 'default' };
  return { id, kind: 'launch', agent: 'claude', ...place, startedAt: Date.now(), parent: null, pane: null, ...fields };
}

/** Writes a run through the store's own write path, with no recorder. To keep it live, hold `tryLock(home, run.id)`. */
export function seedRun(store, fields: Partial<RunStart> = {}) {
  const run = runStart(fields);
  const keys = loadKeys(store.home);
  const packer = createPacker({
    keys,
    redactor: createRedactor(keys.digest),
    keepsOriginals: true,
    erase: (text) => text,
  });
  const apply = (...changes: Change[]) => applyChanges(store, run.id, changes);
  let count = 0;
  apply({ op: 'run', run });

  function turn({
    usage: given = { input: 1000, output: 100 },
    input = [],
    reply = [],
    request,
    open,
    ...rest
  }: SeedTurn = {}) {
    const key = String(++count);
    const usage = given && { ...NO_USAGE, ...given };
    const startedAt = rest.startedAt ?? run.startedAt + count * 1000;
    const whole: TurnStart & TurnEnd = {
      sessionId: `session-${run.id}`,
      lane: MAIN_LANE,
      source: 'wire',
      dialect: 'messages',
      transport: 'http',
      replayed: false,
      model: 'claude-haiku-4-5',
      messageCount: count * 2 - 1,
      systemHash: 's',
      toolsHash: 't',
      startedAt,
      lastByteAt: startedAt + 500,
      endedAt: startedAt + 500,
      phases: [{ atMs: 100, activity: 'text' }],
      status: 200,
      responseId: `msg_${run.id}_${key}`,
      outcome: 'done',
      stopReason: 'end_turn',
      error: null,
      usage,
      billing: null,
      cost: usage ? { confidence: 'exact', usd: 0.01 } : { confidence: 'unknown' },
      contextTokens: usage && promptTokens(usage),
      window: { tokens: 200_000, source: 'known' },
      ...rest,
    };
    const exchange = packer.pack(JSON.stringify({ input, reply }), 'json').piece;
    apply(
      { op: 'turn-start', key, turn: whole, request, input: digestInput(input) },
      open
        ? { op: 'turn-progress', key, progress: whole }
        : { op: 'turn-end', key, end: whole, reply: digestReply(reply, packer), exchange },
    );
    return key;
  }

  function end(exitCode = 0) {
    const at = run.startedAt + (count + 1) * 1000;
    apply(
      { op: 'event', at, event: { kind: 'run.end', exitCode } },
      { op: 'run-fields', fields: { endedAt: at, exitCode } },
    );
  }

  return { ...run, apply, turn, end };
}
