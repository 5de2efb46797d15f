// Gives the records of a transcript in one form, however they are stored.
import { createHash } from 'node:crypto';
import { accessSync, closeSync, fstatSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { threadId } from 'node:worker_threads';
import { Decompress } from 'fzstd';
import type { Position, Skimming, SqliteStorage, Storage } from '#server/agents/transcript/format.ts';
import { type Home, privateDir } from '#server/config/home.ts';
import { formatBytes } from '#server/model/format.ts';
import { isObject, type JsonObject, parseJson } from '#server/model/json.ts';
import { queryDatabase, RECHECK_MS } from './databases.ts';
import type { Transcript } from './jobs.ts';
import { type Line, linesOf, MAX_LINE_BYTES, readBytes } from './lines.ts';
import { skim } from './skim.ts';

/** A record, or the reason why there is none. Undefined for a blank line. */
type Parsed = JsonObject | string | undefined;

export interface PlacedRecord extends Position {
  /** The offset that follows it. */
  end: number;
  value: Parsed;
}

export interface Records {
  /** With `skimming`, it may leave out tool results. */
  from(start: Position, skimming?: Skimming): Iterable<PlacedRecord>;
  /** Stays the same while the transcript is only added to, after `size` of it was read and `bookmark` was set. */
  fingerprint(size: number, bookmark: Position): string;
  /** Set when the transcript could not be read just now. Its one record says why. */
  retryAt?: number;
  close?(): void;
}

/** The agent may be writing this at the moment. */
export const HALF_WRITTEN = 'The file ends in the middle of this line.';

const NOT_AN_OBJECT = 'It is not a JSON object.';
const MAX_UNPACKED_BYTES = 8 * 1024 ** 3;
const SAMPLE_BYTES = 4096;
const PAGE_RECORDS = 100;

const decoder = new TextDecoder();

function shortHash(head: Buffer | string, tail: Buffer | string): string {
  return createHash('sha256').update(head).update(tail).digest('base64url').slice(0, 12);
}

function parseText(text: string | null, hasBreak: boolean): Parsed {
  if (text === null) return `It is longer than ${formatBytes(MAX_LINE_BYTES)}.`;
  if (!/\S/.test(text)) return undefined;
  const value = parseJson(text);
  if (value === undefined && text.slice(0, 8).includes('\0'))
    return 'It holds NUL bytes: the file is damaged, or is not UTF-8.';
  if (value === undefined) return hasBreak ? 'It is not valid JSON.' : HALF_WRITTEN;
  return isObject(value) ? value : NOT_AN_OBJECT;
}

function parseLine({ offset, line, end, bytes, hasBreak }: Line): PlacedRecord {
  return { offset, line, end, value: parseText(bytes && decoder.decode(bytes), hasBreak) };
}

function lineRecords(file: number, size: number): Records {
  return {
    *from(start, skimming) {
      const lines = linesOf(file, start, size);
      if (skimming) yield* skim(lines, skimming, parseLine);
      else for (const line of lines) yield parseLine(line);
    },
    fingerprint: (read) =>
      shortHash(
        readBytes(file, 0, Math.min(read, SAMPLE_BYTES)),
        readBytes(file, Math.max(0, read - SAMPLE_BYTES), read),
      ),
    close: () => closeSync(file),
  };
}

function parsedRecords(values: readonly Parsed[]): Records {
  return {
    from: ({ offset }) =>
      values
        .slice(offset)
        .map((value, index) => ({ offset: offset + index, line: offset + index, end: offset + index + 1, value })),
    // The records from the bookmark on may be edited in place, and are read again anyway.
    fingerprint: (_, { offset }) => shortHash(JSON.stringify([values[0]]), JSON.stringify([values[offset - 1]])),
  };
}

function listRecords(list: readonly unknown[]): Records {
  return parsedRecords(list.map((value) => (isObject(value) ? value : NOT_AN_OBJECT)));
}

function documentRecords({ path, size }: Transcript, listIn: (document: unknown) => unknown[] | undefined): Records {
  const text = size > MAX_LINE_BYTES ? null : decoder.decode(readFileSync(path));
  const document = text === null ? undefined : parseJson(text);
  if (document === undefined) return parsedRecords([parseText(text, false)]);
  const list = listIn(document);
  return list ? listRecords(list) : parsedRecords(['The file is in a format that this herdlens does not know.']);
}

function unpack(path: string, into: number): void {
  let size = 0;
  const stream = new Decompress((bytes) => {
    size += bytes.length;
    if (size > MAX_UNPACKED_BYTES) throw new Error(`it unpacks to more than ${formatBytes(MAX_UNPACKED_BYTES)}`);
    writeFileSync(into, bytes);
  });
  stream.push(readFileSync(path), true);
}

/** An agent may compress old sessions. Those are unpacked into a file with no name, so none is ever left behind. */
function compressedRecords(home: Home, path: string): Records {
  const scratch = join(privateDir(home), `unpacking-${process.pid}-${threadId}`);
  const file = openSync(scratch, 'w+', 0o600);
  try {
    rmSync(scratch);
    unpack(path, file);
    return lineRecords(file, fstatSync(file).size);
  } catch (error) {
    closeSync(file);
    throw error;
  }
}

/** Fetches only the records that are asked for, since a session is read again each time that it changes. */
function pagedRecords(first: JsonObject | undefined, fetch: (offset: number, count: number) => JsonObject[]): Records {
  const hashOf = (record: unknown): string => shortHash(JSON.stringify([record]), '');
  /** Of the records as they were read, although the agent may since have taken them back. */
  const hashes = new Map([[-1, '']]);
  return {
    *from(start) {
      for (let offset = start.offset, isFull = true; isFull; ) {
        const page = fetch(offset, PAGE_RECORDS);
        isFull = page.length === PAGE_RECORDS;
        for (const value of page) {
          hashes.set(offset, hashOf(value));
          yield { offset, line: offset, end: ++offset, value };
        }
      }
    },
    fingerprint(_, { offset }) {
      if (!hashes.has(offset - 1)) hashes.set(offset - 1, hashOf(fetch(offset - 1, 1)[0]));
      return hashOf(first) + hashes.get(offset - 1);
    },
  };
}

function databaseRecords({ database, id }: Required<Transcript>['session'], storage: SqliteStorage): Records {
  const query = (offset: number, count: number): JsonObject[] | string =>
    queryDatabase(database, (opened) => storage.records(opened, id, offset, count));
  const opening = query(0, 1);
  if (typeof opening === 'string') {
    // A database that has been deleted throws here, as any other transcript does.
    accessSync(database);
    return { ...parsedRecords([opening]), retryAt: Date.now() + RECHECK_MS };
  }
  return pagedRecords(opening[0], (offset, count) => {
    const page = query(offset, count);
    if (typeof page === 'string') throw new Error(page);
    return page;
  });
}

export function openRecords(home: Home, storage: Storage, transcript: Transcript): Records {
  const { path, size, session } = transcript;
  if (storage.kind === 'sqlite' && session) return databaseRecords(session, storage);
  if (storage.kind === 'json') return documentRecords(transcript, storage.records);
  const older = storage.kind === 'json-lines' && path.endsWith('.json') && storage.olderRecords;
  if (older) return documentRecords(transcript, older);
  return path.endsWith('.zst') ? compressedRecords(home, path) : lineRecords(openSync(path, 'r'), size);
}
