// Tells an export of ours, which a script may write again and again, from a file that the user would miss.
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { constants, inflateSync } from 'node:zlib';
import { COLOURS, PNG_SCALE, WIDTH } from './cards/svg.ts';
import { isRunFile } from './run-file.ts';

const HEAD_BYTES = 4096;
const BACKGROUND = Buffer.from(COLOURS.background.slice(1), 'hex');
/** A GIF's colours are rounded. */
const COLOUR_TOLERANCE = 4;

export function headOf(path: string): Buffer {
  const [file, head] = [openSync(path, 'r'), Buffer.alloc(HEAD_BYTES)];
  try {
    readSync(file, head);
    return head;
  } finally {
    closeSync(file);
  }
}

function isBackground(bytes: Buffer, at: number): boolean {
  return BACKGROUND.every((level, channel) => Math.abs(level - Number(bytes[at + channel])) <= COLOUR_TOLERANCE);
}

function isPage(head: Buffer): boolean {
  return /^<!doctype html>\n.*<title>herdlens<\/title>|^<svg .*>herdlens<\/text>/s.test(head.toString());
}

/** A picture holds no name, so a card is known by its width and its background. */
function isPngCard(head: Buffer): boolean {
  if (head.toString('latin1', 1, 4) !== 'PNG' || head.readUInt32BE(16) !== WIDTH * PNG_SCALE) return false;
  const rows = inflateSync(head.subarray(head.indexOf('IDAT') + 4), { finishFlush: constants.Z_SYNC_FLUSH });
  // A row starts with its filter's number, and no filter changes the very first pixel.
  return isBackground(rows, 1);
}

function isGifCard(head: Buffer): boolean {
  if (head.toString('latin1', 0, 3) !== 'GIF' || head.readUInt16LE(6) !== WIDTH) return false;
  // The palette follows the header, and starts with the darkest colour.
  return isBackground(head, 13);
}

export function isPageOrCard(head: Buffer): boolean {
  return [isPage, isPngCard, isGifCard].some((isOurs) => isOurs(head));
}

/** False for a new or empty file, a device such as /dev/stdout, and an export that herdlens wrote. */
export function holdsOtherContent(path: string): boolean {
  let hasContent = false;
  try {
    const found = statSync(path);
    hasContent = found.isFile() && found.size > 0;
    const head = hasContent && headOf(path);
    return head && !isRunFile(head) && !isPageOrCard(head);
  } catch {
    return hasContent;
  }
}
