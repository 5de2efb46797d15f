// Sockets on which one herdlens process controls another. Only their user can reach them, so they need no secret.

import { once } from 'node:events';
import { lstatSync, mkdirSync, rmSync } from 'node:fs';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type * as z from 'zod';
import { type Home, privateDir } from '#server/config/home.ts';
import { shortHash } from '#server/config/short-hash.ts';
import { HerdlensError } from '#server/model/error.ts';
import { parseJson } from '#server/model/json.ts';

/** macOS allows 104 bytes with the closing NUL, and Node silently truncates a longer path. */
const MAX_PATH_BYTES = 103;

/** Not under `TMPDIR`, on which two processes of one user may disagree. */
function shortDir(): string {
  const uid = process.getuid?.();
  const dir = `/tmp/herdlens-${uid}`;
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const found = lstatSync(dir);
  if (found.isDirectory() && found.uid === uid && (found.mode & 0o077) === 0) return dir;
  throw new HerdlensError('unsafe-folder', `${dir} is not private to you. Remove it, or shorten HERDLENS_HOME.`);
}

function controlPath(home: Home, name: string): string {
  const path = join(privateDir(home, 'sockets'), name);
  if (Buffer.byteLength(path) <= MAX_PATH_BYTES) return path;
  return join(shortDir(), shortHash(path, 32));
}

/** The caller must hold the lock for `name`: a socket found there is taken to be a dead process's. */
export async function listenForControl(home: Home, name: string, serve: (socket: Socket) => void): Promise<Server> {
  const path = controlPath(home, name);
  rmSync(path, { force: true });
  const server = createServer((socket) => serve(socket.on('error', () => socket.destroy())));
  await once(server.listen(path), 'listening');
  return server;
}

/** Undefined when nobody listens. */
export async function connectToControl(home: Home, name: string): Promise<Socket | undefined> {
  const socket = connect(controlPath(home, name));
  return new Promise((resolve) => socket.once('connect', () => resolve(socket)).on('error', () => resolve(undefined)));
}

/** A message is a line of JSON. */
export function sendMessage<Message>(socket: Socket, message: Message): void {
  socket.write(`${JSON.stringify(message)}\n`);
}

/** Ignores messages that fail the schema, since the other end may be another release. */
export function onMessage<Shape>(socket: Socket, schema: z.ZodType<Shape>, handle: (message: Shape) => void): void {
  createInterface({ input: socket })
    .on('error', () => socket.destroy())
    .on('line', (line) => {
      const { success, data } = schema.safeParse(parseJson(line));
      if (success) handle(data);
    });
}
