import { isUtf8 } from 'node:buffer';
import { setTimeout } from 'node:timers/promises';
import { inputText, replyText } from '#server/recording/digest.ts';
import { addTombstone } from '#server/recording/erasure.ts';
import { inBatches } from '#server/store/cleanup/batches.ts';
import { forgetPacking } from '#server/store/cleanup/pack-runs.ts';
import { piecesOfRun, runsUsing } from '#server/store/cleanup/references.ts';
import { editTextField, findTextFields, type TextField } from '#server/store/cleanup/text-fields.ts';
import { compress, decompress } from '#server/store/compression.ts';
import { readExchange } from '#server/store/content.ts';
import { groupByPack } from '#server/store/packs.ts';
import {
  hasOriginal,
  piecesAfter,
  readPiece,
  replaceOriginal,
  replacePieces,
  sealedOriginal,
} from '#server/store/pieces.ts';
import { recoverRuns } from '#server/store/recover.ts';
import { unendedRuns } from '#server/store/runs.ts';
import { indexText, unindexTurn } from '#server/store/search-index.ts';
import { listSpools } from '#server/store/spool-files.ts';
import type { Store } from '#server/store/store.ts';
import { turnsOfRun } from '#server/store/turns.ts';
import { type Keys, loadKeys, seal, unseal } from '#server/store/vault.ts';
import { touchRun } from '#server/store/write/run.ts';
import { rewriteResponse, rewriteText } from '#server/wire/rewrite/rewrite.ts';
import { assertNotStructural, type Target } from './target.ts';

interface Copy {
  bytes: Buffer;
  isChanged: boolean;
  /** The text is there even so: it spans JSON's own syntax, or is a number. */
  isStuck: boolean;
}

interface PieceScan {
  found: number[];
  stuck: number[];
  /** Pieces are never changed but by us, so the next scan can start after this one. */
  lastId: number;
}

function scrubCopy(target: Target, before: Buffer): Copy {
  const encoding = isUtf8(before) ? 'utf8' : 'latin1';
  const text = before.toString(encoding);
  const edited = rewriteResponse(text, target.inBodies).text;
  const isChanged = edited !== text;
  if (isChanged) assertNotStructural(target, text);
  const bytes = isChanged ? Buffer.from(edited, encoding) : before;
  return { bytes, isChanged, isStuck: target.needles.some((needle) => bytes.includes(needle)) };
}

function scrubCopies(store: Store, keys: Keys, target: Target, id: number): { open?: Copy; vaulted?: Copy } {
  const [bytes, sealed] = [readPiece(store, id), sealedOriginal(store, id)];
  const original = sealed ? unseal(keys, sealed) : undefined;
  return { open: bytes && scrubCopy(target, bytes), vaulted: original && scrubCopy(target, decompress(original)) };
}

function scanPieces(store: Store, keys: Keys, target: Target, afterId: number): PieceScan {
  const ids = piecesAfter(store, afterId);
  const scan: PieceScan = { found: [], stuck: [], lastId: ids.at(-1) ?? afterId };
  for (const id of groupByPack(store, ids).flat()) {
    const copies = Object.values(scrubCopies(store, keys, target, id));
    if (copies.some((copy) => copy?.isChanged)) scan.found.push(id);
    if (copies.some((copy) => copy?.isStuck)) scan.stuck.push(id);
  }
  return scan;
}

/** A piece keeps its hash, so a writer that still has the old bytes finds it and stores nothing. */
function rewritePieces(store: Store, keys: Keys, target: Target, ids: readonly number[]): void {
  const changed = new Map<number, Buffer>();
  for (const id of ids) {
    const { open, vaulted } = scrubCopies(store, keys, target, id);
    if (open?.isChanged) changed.set(id, open.bytes);
    if (vaulted?.isChanged) replaceOriginal(store, id, seal(keys, compress(vaulted.bytes)));
  }
  replacePieces(store, changed);
}

export interface Scrubbed {
  pieces: number;
  fields: number;
  runs: string[];
  /** Where the text cannot be taken out. */
  stuckInRuns: string[];
  names: TextField[];
}

type Scan = { pieces: PieceScan; fields: TextField[]; result: Scrubbed };

/** Well past the time for which a recorder holds changes before it commits them. */
const IN_FLIGHT_MS = 500;
const SPOOL_WAIT_MS = 8000;

/** Runs before the pieces change, since after a kill only they would show which turns still need it. */
async function reindex(store: Store, target: Target, runId: string): Promise<void> {
  const turns = turnsOfRun(store, runId).filter(({ replayed }) => !replayed);
  await inBatches(store, turns, (turn) => {
    const exchange = readExchange(store, turn);
    if (!exchange) return unindexTurn(store, turn.id);
    const halves = {
      input: turn.lane.kind === 'side' ? '' : inputText(exchange.input),
      reply: replyText(exchange.reply),
    };
    for (const half of ['input', 'reply'] as const) {
      const { text } = rewriteText(halves[half], target.inBodies);
      if (text !== halves[half]) indexText(store, turn.id, half, text);
    }
  });
}

function scrubField(target: Target, text: string): string {
  return rewriteResponse(text, target.inSummaries).text;
}

function scan(store: Store, keys: Keys, target: Target, afterId: number): Scan {
  const pieces = scanPieces(store, keys, target, afterId);
  const found = findTextFields(store, [...target.clues, '\\'], (text, isName) => {
    const holds = isName ? target.texts.some((wanted) => text.includes(wanted)) : scrubField(target, text) !== text;
    if (holds) assertNotStructural(target, text);
    return holds;
  });
  const fields = found.filter(({ isName }) => !isName);
  const result = {
    pieces: pieces.found.length,
    fields: fields.length,
    runs: [...new Set([...runsUsing(store, new Set(pieces.found)), ...fields.flatMap(({ runId }) => runId ?? [])])],
    stuckInRuns: runsUsing(store, new Set(pieces.stuck)),
    names: found.filter(({ isName }) => isName),
  };
  return { pieces, fields, result };
}

async function rewrite(store: Store, keys: Keys, target: Target, found: Scan): Promise<void> {
  for (const runId of found.result.runs) await reindex(store, target, runId);
  await inBatches(store, groupByPack(store, found.pieces.found), (ids) => rewritePieces(store, keys, target, ids));
  await inBatches(store, found.fields, (field) => editTextField(store, field, (text) => scrubField(target, text)));
  await inBatches(store, found.result.runs, (runId) => {
    touchRun(store, runId);
    forgetPacking(store, runId);
  });
}

/** A live recorder deletes its spool file once the store takes its writes again. */
export async function waitForSpools(store: Store): Promise<void> {
  const deadline = performance.now() + SPOOL_WAIT_MS;
  for (recoverRuns(store); listSpools(store.home).length > 0 && performance.now() < deadline; recoverRuns(store)) {
    await setTimeout(100);
  }
}

/** Takes the texts out of every run's rows, pieces, vault entries and index entries. Old pages await `rebuild`. */
export async function scrubStore(store: Store, target: Target, dryRun: boolean): Promise<Scrubbed> {
  const keys = loadKeys(store.home);
  const first = scan(store, keys, target, 0);
  if (dryRun) return first.result;
  for (const text of target.texts) addTombstone(store.home, keys, text);
  await rewrite(store, keys, target, first);

  // A writer may have packed the text before its tombstone was written, so look again.
  if (unendedRuns(store).length > 0) await setTimeout(IN_FLIGHT_MS);
  await waitForSpools(store);
  const late = scan(store, keys, target, first.pieces.lastId);
  await rewrite(store, keys, target, late);
  const [a, b] = [first.result, late.result];
  return {
    pieces: a.pieces + b.pieces,
    fields: a.fields + b.fields,
    runs: [...new Set([...a.runs, ...b.runs])],
    stuckInRuns: [...new Set([...a.stuckInRuns, ...b.stuckInRuns])],
    names: b.names,
  };
}

/** Forgets the originals of the secrets that redaction replaced in a run. */
export async function scrubVault(store: Store, runId: string, dryRun: boolean): Promise<Scrubbed> {
  const pieces = piecesOfRun(store, runId).filter((id) => hasOriginal(store, id));
  if (!dryRun) await inBatches(store, pieces, (id) => replaceOriginal(store, id, null));
  return { pieces: pieces.length, fields: 0, runs: runsUsing(store, new Set(pieces)), stuckInRuns: [], names: [] };
}
