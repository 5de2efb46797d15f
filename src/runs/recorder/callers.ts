import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

interface Process {
  commandLine: string;
  environment: string;
}

function readProc(pid: string, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'latin1');
  } catch {
    // It has exited, or is another user's.
    return '';
  }
}

function processes(): Process[] {
  if (process.platform === 'linux') {
    const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
    return pids.map((pid) => ({
      commandLine: readProc(pid, 'cmdline').replaceAll('\0', ' '),
      environment: readProc(pid, 'environ'),
    }));
  }
  const lines = execFileSync('ps', ['-xwwE', '-o', 'command='], { encoding: 'latin1', maxBuffer: 2 ** 28 }).split('\n');
  return lines.map((line) => ({ commandLine: line.split(/ [A-Z_]+=/, 1)[0] ?? '', environment: line }));
}

/**
 * Whether a process still knows the recorder's token, as a session moved to the background does. With `program`, only
 * that program counts: a dev server that the agent left running inherited the token too, and will never use it.
 */
export function hasCallers(token: string, program: string | null): boolean {
  const isProgram = (commandLine: string): boolean =>
    program === null || commandLine.split(' -', 1).join().includes(program);
  return processes().some(
    ({ commandLine, environment }) => isProgram(commandLine) && (commandLine + environment).includes(token),
  );
}
