// A run as one `.herdlens` file, which holds the files of a compact trace. docs/sharing.md describes the format.
import { hash } from 'node:crypto';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import * as z from 'zod';
import { codeOf } from '#server/model/error.ts';
import { formatBytes } from '#server/model/format.ts';
import { parseJson } from '#server/model/json.ts';
import { badTrace, type TraceFiles, tooLarge } from './trace/format.ts';

export const RUN_FILE_ENDING = '.herdlens';
/** Of the file, and of what it unpacks to. */
const MOST_RUN_FILE_BYTES = 512 * 1024 ** 2;

const VERSION = 1;
const HEADER = /^herdlens run (\d{1,9})\r?\n/;
const LONGEST_HEADER = 32;
const DIGEST_BYTES = 32;
/** The widest window finds a tool's output again in the next request. Higher qualities take many times as long. */
const BROTLI = { [constants.BROTLI_PARAM_QUALITY]: 5, [constants.BROTLI_PARAM_LGWIN]: 24 };

const indexSchema = z.array(z.tuple([z.string(), z.int().min(0)]));

function headerOf(file: Buffer): RegExpExecArray | null {
  return HEADER.exec(file.toString('latin1', 0, LONGEST_HEADER));
}

/** The start of a file is enough. */
export function isRunFile(file: Buffer): boolean {
  return headerOf(file) !== null;
}

export function requireRunFileSize(bytes: number): void {
  if (bytes > MOST_RUN_FILE_BYTES) throw tooLarge(`it holds over ${formatBytes(MOST_RUN_FILE_BYTES)}`);
}

export function packRunFile(files: TraceFiles): Buffer {
  const index = Array.from(files, ([path, { length }]) => [path, length]);
  const content = Buffer.concat([Buffer.from(`${JSON.stringify(index)}\n`), ...files.values()]);
  requireRunFileSize(content.length);
  const sealed = Buffer.concat([
    Buffer.from(`herdlens run ${VERSION}\n`),
    brotliCompressSync(content, { params: BROTLI }),
  ]);
  return Buffer.concat([sealed, hash('sha256', sealed, 'buffer')]);
}

function damaged(): Error {
  return badTrace('the file is damaged or cut short. Get a fresh copy, by a way that leaves its bytes alone.');
}

function contentOf(file: Buffer): Buffer {
  const header = headerOf(file);
  if (!header) throw damaged();
  if (Number(header[1]) > VERSION) {
    throw badTrace(`its format is version ${header[1]}, and this herdlens reads up to ${VERSION}. Update herdlens.`);
  }
  const sealed = file.subarray(0, -DIGEST_BYTES);
  if (!hash('sha256', sealed, 'buffer').equals(file.subarray(-DIGEST_BYTES))) throw damaged();
  try {
    return brotliDecompressSync(sealed.subarray(header[0].length), { maxOutputLength: MOST_RUN_FILE_BYTES });
  } catch (error) {
    if (codeOf(error) !== 'ERR_BUFFER_TOO_LARGE') throw damaged();
    throw tooLarge(`it unpacks to over ${formatBytes(MOST_RUN_FILE_BYTES)}`);
  }
}

export function unpackRunFile(file: Buffer): TraceFiles {
  const content = contentOf(file);
  let at = content.indexOf('\n') + 1;
  const index = indexSchema.safeParse(parseJson(content.toString('utf8', 0, at))).data;
  const files: TraceFiles = new Map();
  for (const [path, length] of index ?? []) {
    files.set(path, content.subarray(at, at + length));
    at += length;
  }
  if (files.size !== index?.length || at !== content.length) throw damaged();
  return files;
}
