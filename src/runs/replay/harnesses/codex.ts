import { hasFlag } from '../../../agents/flags.ts';
import { afterDashes, type Harness, withoutOptions, withoutSwitches } from './harness.ts';

const HEADLESS = ['exec', 'e', 'review'];
/** `resume` and `fork` take a session as an option takes its value. */
const SESSION_OPTIONS = 'resume fork -C --cd';
const SESSION_SWITCHES = 'exec e review - --last --all --ephemeral --worktree --skip-git-repo-check';
const SESSION_ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

export const codex: Harness = {
  provider: 'openai',
  keyVariable: 'CODEX_API_KEY',
  takesModels: false,
  folder: {
    variable: 'CODEX_HOME',
    name: '.codex',
    state: /sessions|\.sqlite|\.jsonl$|locks$|^(log|\.?tmp|shell_snapshots|memories|app-server.*)$/,
  },
  isInteractive: (args) => !args.some((arg) => HEADLESS.includes(arg)),
  settingsIn: (args) =>
    withoutSwitches(withoutOptions(args, SESSION_OPTIONS), SESSION_SWITCHES).filter((arg) => !SESSION_ID.test(arg)),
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
