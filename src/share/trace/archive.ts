// A trace as OrcaReplay's archive: a plain ZIP, without zip64, whose entries are RUN_ID/PATH.
import { crc32, inflateRawSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { codeOf, HerdlensError } from '#server/model/error.ts';
import { formatBytes, formatCount, oneLine } from '#server/model/format.ts';
import { assertInside, badTrace, sizeGuard, type TraceFiles, traceBytes } from './format.ts';

interface Entry {
  name: string;
  method: number;
  crc: number;
  size: number;
  packed: Buffer;
}

export const MOST_ARCHIVE_BYTES = 1024 ** 3;

const MOST_ENTRIES = 0xfffe;
const END_MARK = Buffer.from('PK\x05\x06', 'latin1');
const ENTRY_MARK = 0x02014b50;
const STORED = 0;

/** Conversations shrink far less than this, and deflate can reach a thousandfold. */
const MOST_RATIO = 200;
const HARMLESS_BYTES = 64 * 1024 ** 2;

function isBomb(packedBytes: number, bytes: number): boolean {
  return bytes > Math.max(HARMLESS_BYTES, packedBytes * MOST_RATIO);
}

/** The start of a file is enough. */
export function isArchive(file: Buffer): boolean {
  return file.toString('latin1', 0, 4) === 'PK\x03\x04';
}

/** Equal runs give equal bytes. */
export function packArchive(runId: string, files: TraceFiles): Uint8Array {
  const entries = Object.fromEntries([...files].map(([path, bytes]) => [`${runId}/${path}`, bytes]));
  const zip = files.size <= MOST_ENTRIES && zipSync(entries, { mtime: new Date(1980, 0, 1) });
  if (zip && zip.length <= MOST_ARCHIVE_BYTES && !isBomb(zip.length, traceBytes(files))) return zip;
  throw new HerdlensError(
    'too-large',
    `${runId} is too large to be pulled again, so nothing was sent. An archive takes ${formatCount(MOST_ENTRIES)} files ` +
      `and ${formatBytes(MOST_ARCHIVE_BYTES)}, packed at most ${MOST_RATIO} to 1. Use a bucket, or \`herdlens export -o bug.herdlens\`.`,
  );
}

/** fflate's reader checks no CRC, and goes on inflating past the size that an entry declares. */
function listEntries(zip: Buffer): Entry[] {
  const end = zip.lastIndexOf(END_MARK);
  if (end === -1) throw badTrace('it is not a ZIP archive, or was cut short.');
  let at = zip.readUInt32LE(end + 16);
  return Array.from({ length: zip.readUInt16LE(end + 10) }, () => {
    const record = zip.subarray(at);
    if (record.readUInt32LE(0) !== ENTRY_MARK) throw badTrace('its list of files is damaged.');
    const nameEnd = 46 + record.readUInt16LE(28);
    const local = zip.subarray(record.readUInt32LE(42));
    const start = 30 + local.readUInt16LE(26) + local.readUInt16LE(28);
    at += nameEnd + record.readUInt16LE(30) + record.readUInt16LE(32);
    return {
      name: record.toString('utf8', 46, nameEnd),
      method: record.readUInt16LE(10),
      crc: record.readUInt32LE(16),
      size: record.readUInt32LE(24),
      packed: local.subarray(start, start + record.readUInt32LE(20)),
    };
  });
}

function checkEntries(runId: string, entries: readonly Entry[], zipBytes: number): void {
  const guard = sizeGuard();
  for (const { name, size } of entries) {
    assertInside(name);
    if (!name.startsWith(`${runId}/`)) throw badTrace(`"${oneLine(name, 80)}" is no part of ${oneLine(runId, 80)}.`);
    guard(name, size);
  }
  if (new Set(entries.map(({ name }) => name)).size < entries.length) throw badTrace('it names a file twice.');
  if (entries.reduce((sum, { packed }) => sum + packed.length, 0) > zipBytes) throw badTrace('its files overlap.');
  const bytes = entries.reduce((sum, { size }) => sum + size, 0);
  if (isBomb(zipBytes, bytes)) {
    throw badTrace(`its ${formatBytes(zipBytes)} would unpack to ${formatBytes(bytes)}, as no recording does.`);
  }
}

function inflate({ name, method, crc, size, packed }: Entry): Buffer {
  const bytes = method === STORED ? packed : inflateRawSync(packed, { maxOutputLength: size + 1 });
  if (bytes.length === size && crc32(bytes) === crc) return bytes;
  throw badTrace(`${oneLine(name, 100)} does not match its size or checksum.`);
}

/** Every name and size is checked before anything is inflated. `folder` is what all must be in: as a rule, the run's id. */
export function unpackArchive(zip: Buffer, folder?: string): TraceFiles {
  try {
    const entries = listEntries(zip).filter(({ name }) => !name.endsWith('/'));
    const runId = folder ?? entries[0]?.name.split('/')[0] ?? '';
    checkEntries(runId, entries, zip.length);
    return new Map(entries.map((entry) => [entry.name.slice(runId.length + 1), inflate(entry)]));
  } catch (error) {
    if (error instanceof HerdlensError) throw error;
    const lied = codeOf(error) === 'ERR_BUFFER_TOO_LARGE';
    throw badTrace(lied ? 'a file in it is larger than it claims.' : 'the archive is damaged. Get a fresh copy.');
  }
}
