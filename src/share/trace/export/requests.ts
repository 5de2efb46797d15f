// The requests of a run as a trace has them. Each repeats the one before, so only what is new is unpacked or parsed.
import { isUtf8 } from 'node:buffer';
import { asArray, asObject, parseJson } from '#server/model/json.ts';
import type { Turn } from '#server/model/turn.ts';
import { type RequestHead, readRequest, readWholeBody, referencesOf } from '#server/store/content.ts';
import { type PieceReader, redactedPieces } from '#server/store/pieces.ts';
import type { Store } from '#server/store/store.ts';
import { anonymousRequest } from './anonymous.ts';

export interface SharedRequest extends RequestHead {
  body: Buffer;
  toolCount: number;
}

export type SharedRequestReader = (turn: Turn) => SharedRequest | undefined;

const MOST_CACHED_BYTES = 24 * 1024 ** 2;

function cached(read: PieceReader): PieceReader {
  const pieces = new Map<number, Buffer>();
  let bytes = 0;
  return (id) => {
    const known = pieces.get(id);
    if (known) return known;
    if (bytes > MOST_CACHED_BYTES) {
      pieces.clear();
      bytes = 0;
    }
    // A copy, since what zlib gives is a view of a far larger chunk.
    const piece = Buffer.from(read(id));
    pieces.set(id, piece);
    bytes += piece.length;
    return piece;
  };
}

export function sharedRequestReader(store: Store): SharedRequestReader {
  const read = cached(redactedPieces(store));
  return (turn) => {
    const { frame: frameId, tools: toolsId } = referencesOf(store, turn) ?? {};
    if (!frameId) return undefined;
    // All that names a person is in the frame: the body without its history, system prompt and tools.
    const stored = read(frameId);
    const frame = isUtf8(stored) ? Buffer.from(anonymousRequest(stored.toString())) : stored;
    const readAnonymous: PieceReader = (id) => (id === frameId ? frame : read(id));
    const request = readRequest(store, turn, readAnonymous);
    if (!request) return undefined;
    const { previous_response_id: previous, tools } = asObject(parseJson(frame.toString()));
    // On a WebSocket a request holds only what is new, and a trace's must stand alone.
    const body = previous ? Buffer.from(JSON.stringify(readWholeBody(store, turn, readAnonymous))) : request.body;
    return { ...request, body, toolCount: asArray(toolsId ? parseJson(read(toolsId).toString()) : tools).length };
  };
}
