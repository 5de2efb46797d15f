// A session's file is tmp/PROJECT/chats/session-TIME-SHORT_ID.jsonl, and a subagent's is chats/SESSION_ID/ID.jsonl.
import { hash } from 'node:crypto';
import { closeSync, openSync, readdirSync, readSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { readText } from '#server/config/read-text.ts';
import { asObject } from '#server/model/json.ts';
import { sidecar } from '../transcript/sidecar.ts';

const CHATS = 'chats';
const HEAD_BYTES = 256;

/** For a subagent's file, the session that started it. */
export function parentOf(path: string): string | undefined {
  const folder = basename(dirname(path));
  return folder === CHATS ? undefined : folder;
}

function chatsFolderOf(path: string): string {
  return dirname(parentOf(path) ? dirname(path) : path);
}

/** A project's folder also holds logs, checkpoints and tools' output. */
export function isInChats(path: string): boolean {
  return basename(chatsFolderOf(path)) === CHATS;
}

/** The first eight characters of a session's id, or all of a subagent's. */
export function idInName(path: string): string {
  return basename(path).replace(/^session-.*-|\.jsonl?$/g, '');
}

function idInHeader(path: string): string | undefined {
  const [file, head] = [openSync(path, 'r'), Buffer.alloc(HEAD_BYTES)];
  try {
    return /^\{\s*"sessionId": ?"([^"]+)"/.exec(head.toString('utf8', 0, readSync(file, head)))?.[1];
  } finally {
    closeSync(file);
  }
}

/** A resumed session may go on in a second file that has no header. */
export function idFromSiblings(path: string): string {
  const [folder, short] = [dirname(path), idInName(path)];
  const siblings = readdirSync(folder).filter((name) => name.startsWith('session-') && idInName(name) === short);
  return siblings.map((name) => idInHeader(join(folder, name))).find(Boolean) ?? short;
}

/** Older releases named a project's folder by the hash of its path, and did not note that path in it. */
export function projectOf(path: string, configDir: string): string {
  const folder = dirname(chatsFolderOf(path));
  const known = (): string[] => Object.keys(asObject(sidecar(join(configDir, 'projects.json')).projects));
  const noted = readText(join(folder, '.project_root')).trim();
  return noted || (known().find((project) => hash('sha256', project) === basename(folder)) ?? '');
}
