import { type RerunDriver, withoutOptions, withoutSwitches } from '../rerun-driver.ts';
import { flagValue, hasFlag } from '../routing/flags.ts';
import { pi, withPrompt } from './agent.ts';

const SESSION_SWITCHES = '-p --print -c --continue -r --resume --no-session';
const SESSION_OPTIONS = '--session --session-id --session-dir --fork --agent-dir --mode';

export const driver: RerunDriver = {
  takesModels: false,
  folder: {
    ...pi.folder,
    settings: /^(settings|trust)\.json$/,
    state: /^sessions$|\.lock$|\.log$/,
    // The variable outranks a `sessionDir` in the user's settings.
    prepare: ([, temporary]) => ({
      env: { HERDLENS_PI_RERUN: '1', PI_CODING_AGENT_SESSION_DIR: `${temporary}/sessions` },
      moves: [],
      files: [],
    }),
  },
  instructions: { paths: /(^|\/)(AGENTS\.md$|\.(pi|agents)(\/|$))/, trustFlags: ['--approve'] },
  isInteractive: (args) => !hasFlag(args, '-p', '--print') && (flagValue(args, '--mode') ?? 'text') === 'text',
  settingsIn: (args) => withoutSwitches(withoutOptions(args, SESSION_OPTIONS), SESSION_SWITCHES),
  // It never asks before it uses a tool.
  unattended: (settings) => [...settings],
  headless: (settings, prompt, continues) => ({
    args: [...settings, ...(continues ? ['--continue'] : []), '--print'],
    input: prompt,
  }),
  interactive: (settings, prompt) => ({ args: prompt === null ? [...settings] : withPrompt(settings, prompt) }),
};
