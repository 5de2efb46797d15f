import { type Dirent, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as z from 'zod';
import {
  type AgentFolder,
  accountFolders,
  existingFolders,
  folderAt,
  sandboxedFolders,
  TRANSCRIPT_AGENTS,
} from '#server/agents/accounts.ts';
import { agentById } from '#server/agents/registry.ts';
import type { Format } from '#server/agents/transcript/format.ts';
import { configSection } from '#server/config/config.ts';
import type { Env, Home } from '#server/config/home.ts';
import { codeOf, messageOf } from '#server/model/error.ts';

export interface TranscriptFolder extends AgentFolder {
  format: Format;
}

export interface TranscriptFile {
  folder: TranscriptFolder;
  path: string;
  size: number;
  modifiedAt: number;
  createdAt: number;
  /** For a session in a database, whose `size` counts records. `bytes` is its share of the file. */
  session?: { database: string; id: string; bytes: number };
}

export interface Unreadable {
  path: string;
  reason: string;
}

/** A folder to look in. `depth` is 0 for one of its format's roots. */
export interface SearchDir {
  folder: TranscriptFolder;
  dir: string;
  depth: number;
}

export interface Listing {
  files: TranscriptFile[];
  dirs: SearchDir[];
  unreadable: Unreadable[];
}

/** An end that looks unfinished is taken as final after this long. */
export const QUIET_MS = 5 * 60_000;

/** No link is followed below this, so that a loop of them ends. */
const MAX_LINK_DEPTH = 8;

const folders = z.array(z.string().min(1)).default([]);
export const transcriptSettings = configSection(
  'transcripts',
  z
    .strictObject({
      follow: z
        .boolean()
        .default(true)
        .describe('Read new transcript lines without being asked. If this is off, only `herdlens import` reads them.'),
      ...Object.fromEntries(
        TRANSCRIPT_AGENTS.map((id) => [id, folders.describe(`More config folders of ${id}, besides the usual ones.`)]),
      ),
    })
    .describe("Where the agents' own history is read from."),
);

/** The config folders of all agents and accounts: the usual ones, and those that config.toml adds. */
export function agentFolders(home: Home, env: Env): AgentFolder[] {
  const settings: Record<string, unknown> = transcriptSettings(home);
  return existingFolders(
    TRANSCRIPT_AGENTS.flatMap((agent) => [
      ...accountFolders(agent, env),
      ...sandboxedFolders(agent, env),
      ...folders.parse(settings[agent]).map((dir) => folderAt(agent, dir, env)),
    ]),
  );
}

/** Where to look in these folders. An agent's reader is loaded only if it has one of them. */
export async function rootsOf(folders: readonly AgentFolder[]): Promise<SearchDir[]> {
  const roots = folders.map(async (folder) => {
    const format = await agentById(folder.agent)?.transcripts?.();
    return (
      format?.roots.map((root) => ({ folder: { ...folder, format }, dir: join(folder.dir, root), depth: 0 })) ?? []
    );
  });
  return (await Promise.all(roots)).flat();
}

/** The transcript that changes when this file does, if any. SQLite writes to `FILE-wal` long before it does to `FILE`. */
export function transcriptAt(folder: TranscriptFolder, changedPath: string): TranscriptFile | undefined {
  const isDatabase = folder.format.storage.kind === 'sqlite';
  const path = isDatabase ? changedPath.replace(/-wal$/, '') : changedPath;
  if (!folder.format.isTranscript(basename(path)) || folder.format.isRedundant?.(path)) return undefined;
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return undefined;
  const wal = isDatabase ? statSync(`${path}-wal`, { throwIfNoEntry: false }) : undefined;
  // Merely reading a database can make an empty WAL.
  const modifiedAt = Math.round(Math.max(stats.mtimeMs, wal?.size ? wal.mtimeMs : 0));
  return { folder, path, size: stats.size + (wal?.size ?? 0), modifiedAt, createdAt: stats.birthtimeMs };
}

/** With `sessionIds`, only the files whose path names one of them, which takes a small part of the time. */
export function listTranscripts(starts: readonly SearchDir[], sessionIds?: readonly string[]): Listing {
  const listing: Listing = { files: [], dirs: [], unreadable: [] };

  function attempt(path: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      // Agents delete old transcripts while we look.
      if (codeOf(error) !== 'ENOENT' && codeOf(error) !== 'ENOTDIR')
        listing.unreadable.push({ path, reason: messageOf(error) });
    }
  }

  function add(folder: TranscriptFolder, path: string): void {
    attempt(path, () => {
      const file = transcriptAt(folder, path);
      if (file) listing.files.push(file);
    });
  }

  function visitEntry({ folder, dir, depth }: SearchDir, entry: Dirent): void {
    const path = `${dir}/${entry.name}`;
    const isOfOneSession = depth >= folder.format.sessionDepth;
    if (isOfOneSession && sessionIds?.every((id) => !path.includes(id))) return;
    if (folder.format.isTranscript(entry.name)) {
      add(folder, path);
    } else if (
      (entry.isDirectory() || (entry.isSymbolicLink() && depth < MAX_LINK_DEPTH)) &&
      !entry.name.endsWith('.bak')
    ) {
      visit({ folder, dir: path, depth: depth + 1 });
    }
  }

  function visit(start: SearchDir): void {
    if (start.depth > (start.folder.format.maxDepth ?? Infinity)) return;
    attempt(start.dir, () => {
      const entries = readdirSync(start.dir, { withFileTypes: true });
      listing.dirs.push(start);
      for (const entry of entries) visitEntry(start, entry);
    });
  }

  for (const start of starts) {
    if (start.folder.format.isTranscript(basename(start.dir))) add(start.folder, start.dir);
    else visit(start);
  }
  return listing;
}
