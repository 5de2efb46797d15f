// For an agent that names one branch for a whole session, or none, git's log of HEAD tells when the branch changed.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { branchOf, checkoutOf, gitDirOf } from '#server/config/project.ts';
import type { FoundFields } from './format.ts';

const SWITCH = /> (\d+) [+-]\d{4}\tcheckout: moving from (\S+) to /g;
const COMMIT_ID = /^[0-9a-f]{40,}$/;
/** Git may drop older entries from its log of HEAD. */
const HEAD_LOG_MS = 30 * 24 * 3_600_000;

/** Only what was left is sure to be a branch or a commit's id. What was moved to is as the user typed it. */
export function switchesSince(cwd: string, since: number): { at: number; left: string | null }[] {
  try {
    const path = join(gitDirOf(checkoutOf(cwd)), 'logs/HEAD');
    const log = statSync(path).mtimeMs > since ? readFileSync(path, 'utf8') : '';
    return Array.from(log.matchAll(SWITCH), ([, seconds, left = '']) => ({
      at: Number(seconds) * 1000,
      left: COMMIT_ID.test(left) ? null : left,
    })).filter(({ at }) => at > since);
  } catch {
    return [];
  }
}

/** A log that never has the `named` branch is of another checkout that has since taken the folder. */
export function branchFields(named: string, cwd: string, since: number, until: number): FoundFields {
  const switches = cwd ? switchesSince(cwd, since) : [];
  const times = [0, ...switches.flatMap(({ at }) => (at <= until ? at : []))];
  if (times.length === 1) return { branch: named };
  const branches = [...switches.map(({ left }) => left), branchOf(cwd)];
  const branchChanges = times.map((at, index) => ({ at, branch: branches[index] ?? null }));
  return branches.includes(named) ? { branch: branchChanges.at(-1)?.branch, branchChanges } : { branch: named };
}

/** For an agent that names no branch: the one that git's log shows at the session's start, and those after it. */
export function loggedBranchFields(cwd: string, since: number, until: number): FoundFields | undefined {
  if (!cwd || Date.now() - since > HEAD_LOG_MS) return undefined;
  const [next] = switchesSince(cwd, since);
  const branch = next ? next.left : branchOf(cwd);
  return branch ? branchFields(branch, cwd, since, until) : undefined;
}
