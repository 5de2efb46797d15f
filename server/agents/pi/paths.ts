// A session's file is sessions/PROJECT/TIME_ID.jsonl. Extensions keep its subagents' in a folder named TIME_ID.
import { basename } from 'node:path';

const TIME = /^\d{4}-\d\d-\d\dT[\d-]+Z_/;

export function sessionOf(path: string): string {
  return basename(path, '.jsonl').replace(TIME, '');
}

/** For a subagent's file, the session that started it. */
export function parentOf(path: string): string | undefined {
  const folders = path.split('/').slice(0, -1);
  return folders.find((name) => TIME.test(name))?.replace(TIME, '');
}
