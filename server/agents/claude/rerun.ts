import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { userHome } from '#server/config/home.ts';
import type { Move } from '#server/wire/rewrite/paths.ts';
import { afterDashes, type RerunDriver, withoutOptions, withoutSwitches } from '../rerun-driver.ts';
import { hasFlag } from '../routing/flags.ts';
import { ASSUME_FIRST_PARTY, claude } from './agent.ts';
import { sandbox } from './sandbox.ts';
import { WORKTREE_FLAGS } from './worktree.ts';
import { resumeFrom } from './write-transcript.ts';

const SESSION_OPTIONS = `-r --resume --resume-session-at --session-id --from-pr --teleport --input-format ${WORKTREE_FLAGS.join(' ')}`;
const SESSION_SWITCHES =
  '-p --print -c --continue --fork-session --no-session-persistence --replay-user-messages --bg --background --tmux';

/** Where Claude Code keeps a project's transcripts and memory. */
function projectFolder(configDir: string, project: string): string {
  return join(configDir, 'projects', project.replace(/[^a-zA-Z0-9]/g, '-'));
}

export const driver: RerunDriver = {
  provider: 'anthropic',
  keyVariable: 'ANTHROPIC_API_KEY',
  takesModels: true,
  folder: {
    ...claude.folder,
    settings: /^\.claude\.json$/,
    state:
      /^(projects|sessions|session-env|shell-snapshots|file-history|history\.jsonl|todos|tasks|teams|jobs|plans|debug|backups|paste-cache|daemon.*|rm-guard)$/,
    prepare([real, standIn], [project, workspace], env, recorded) {
      const own: Move = [projectFolder(real, project), projectFolder(standIn, workspace)];
      const profile = join(env.CLAUDE_CONFIG_DIR || userHome(env), '.claude.json');
      const files: Move[] = [
        [profile, join(standIn, '.claude.json')],
        [join(own[0], 'memory'), join(own[1], 'memory')],
      ];
      // The login stays where it is. On macOS the keychain entry is named after this folder, empty for the usual one.
      const login = env.CLAUDE_SECURESTORAGE_CONFIG_DIR ?? env.CLAUDE_CONFIG_DIR ?? '';
      // Recorded thinking is bound to the system prompt and the tools, which that variable changes.
      const asRecorded = !recorded || recorded[ASSUME_FIRST_PARTY] ? {} : { [ASSUME_FIRST_PARTY]: '0' };
      return {
        env: { CLAUDE_SECURESTORAGE_CONFIG_DIR: login, ...asRecorded },
        moves: [own],
        files: files.filter(([from]) => existsSync(from)),
      };
    },
  },
  instructions: {
    paths: /(^|\/)((CLAUDE|Claude)(\.local)?\.md$|\.mcp\.json$|\.claude(\/|$))/,
    except: /(^|\/)\.claude\/worktrees(\/|$)/,
    trustFlags: [],
  },
  usualTools: ['Bash', 'Skill'],
  isInteractive: (args) => !hasFlag(args, '-p', '--print'),
  settingsIn: (args) => withoutSwitches(withoutOptions(args, SESSION_OPTIONS), SESSION_SWITCHES),
  unattended: (settings, tools) => [
    ...withoutOptions(withoutSwitches(settings, '--ide'), '--permission-mode --remote-control'),
    ...(hasFlag(settings, '--dangerously-skip-permissions') ? [] : ['--permission-mode', 'acceptEdits']),
    ...(tools.length > 0 ? [`--allowedTools=${tools.join(',')}`] : []),
  ],
  sandbox,
  remember: resumeFrom,
  headless: (settings, prompt, continues) => ({
    args: [...settings, '--print', ...(continues ? ['--continue'] : [])],
    input: prompt,
  }),
  interactive: (settings, prompt) => ({ args: [...settings, ...afterDashes(prompt)] }),
};
