// Starts the process that finishes a long import, so that no command has to wait for more than it needs.
import { spawn } from 'node:child_process';
import type { AgentFolder } from '#server/agents/accounts.ts';
import { distFile, type Home, nodeProgram } from '#server/config/home.ts';
import { isLocked } from '#server/store/lock.ts';

export interface BackgroundImport {
  home: Home;
  folders: AgentFolder[];
}

export const BACKGROUND_LOCK = 'background-import';
/** A command holds this during a long import, and the background process then leaves the work to it. */
export const COMMAND_LOCK = 'import';

/** For Node. Left to itself, V8 lets the heap grow to many times what is in use. */
export function importerArguments(order: BackgroundImport): string[] {
  return ['--max-semi-space-size=4', '--optimize-for-size', distFile('importer.js'), JSON.stringify(order)];
}

/** If the process is killed, the next command or follower starts another, which goes on from its last commit. */
export function importInBackground(order: BackgroundImport): void {
  if (isLocked(order.home, BACKGROUND_LOCK)) return;
  spawn(nodeProgram(), importerArguments(order), { cwd: '/', detached: true, stdio: 'ignore' })
    .on('error', () => {})
    .unref();
}
