import { join } from 'node:path';
import { checkoutOf } from '#server/config/project.ts';
import { randomHex } from '#server/config/random.ts';
import { flagValue, hasFlag } from '../routing/flags.ts';
import type { Routing } from '../routing/routing.ts';

export const WORKTREE_FLAGS = ['-w', '--worktree'];

/** Where `--worktree` takes Claude Code. It would make up a name that nothing reports, so we make one up in its place. */
export function inWorktree(given: string[], cwd: string): Pick<Routing, 'args' | 'workDir'> {
  if (!hasFlag(given, ...WORKTREE_FLAGS)) return { args: given };
  const at = given.findIndex((arg) => WORKTREE_FLAGS.includes(arg));
  const isUnnamed = at !== -1 && (given[at + 1] ?? '-').startsWith('-');
  const args = isUnnamed ? given.toSpliced(at + 1, 0, `work-${randomHex(3)}`) : given;
  const name = flagValue(args, ...WORKTREE_FLAGS) ?? '';
  return { args, workDir: join(checkoutOf(cwd), '.claude/worktrees', name.replaceAll('/', '+')) };
}
