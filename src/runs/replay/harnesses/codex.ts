import { SWITCHES } from '../../../agents/codex/adapter.ts';
import { hasFlag, subcommandAt } from '../../../agents/flags.ts';
import { afterDashes, type Harness, withoutOptions, withoutSwitches } from './harness.ts';

const HEADLESS = ['exec', 'e', 'review'];
/** `resume` and `fork` take a session as an option takes its value. */
const SESSION_OPTIONS = 'resume fork -C --cd';
const SESSION_SWITCHES = '- --last --all --ephemeral --worktree --skip-git-repo-check';
const EXEC_SWITCHES = ['--json', '--ephemeral', '--skip-git-repo-check'];
const SESSION_ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** Without `exec`, `review` or `exec review`. Such a word elsewhere is a value, as in `--profile review`. */
function withoutHeadless(args: readonly string[]): readonly string[] {
  const at = subcommandAt(args, [...SWITCHES, ...EXEC_SWITCHES]);
  return HEADLESS.includes(args[at] ?? '') ? withoutHeadless(args.toSpliced(at, 1)) : args;
}

export const codex: Harness = {
  provider: 'openai',
  keyVariable: 'CODEX_API_KEY',
  takesModels: false,
  folder: {
    variable: 'CODEX_HOME',
    name: '.codex',
    state: /sessions|\.sqlite|\.jsonl$|locks$|^(log|\.?tmp|shell_snapshots|memories|app-server.*)$/,
  },
  isInteractive: (args) => withoutHeadless(args).length === args.length,
  settingsIn: (args) =>
    withoutSwitches(withoutOptions(withoutHeadless(args), SESSION_OPTIONS), SESSION_SWITCHES).filter(
      (arg) => !SESSION_ID.test(arg),
    ),
  unattended: (settings) => [
    ...withoutOptions(withoutSwitches(settings, '--no-daemon --no-alt-screen --search'), '-a --ask-for-approval'),
    ...(hasFlag(settings, '--search') ? ['-c', 'web_search="live"'] : []),
  ],
  headless: (settings, prompt, continues) => ({
    args: ['exec', ...settings, '--skip-git-repo-check', ...(continues ? ['resume', '--last'] : []), '-'],
    input: prompt,
  }),
  interactive: (settings, prompt) => ({ args: [...settings, ...afterDashes(prompt)] }),
};
