import { join } from 'node:path';
import { carriedFlags, type FlagTable } from '../carried-flags.ts';
import { type RerunDriver, withoutSwitches } from '../rerun-driver.ts';
import { addingConfig, isHeadless, opencode } from './agent.ts';

/** Those that `opencode run` takes. Every other word is a part of the prompt, or chooses a session or a folder. */
const SETTINGS: FlagTable = {
  carried: {
    nothing: '--auto --dangerously-skip-permissions --print-logs --pure --thinking',
    value: '--agent -f --file --format --log-level -m --model --title --variant',
  },
  dropped: {},
};

export const driver: RerunDriver = {
  takesModels: false,
  folder: {
    ...opencode.folder,
    settings: /^$/,
    state: /./,
    // Its tools go by XDG_DATA_HOME too, so only the database moves. Its own snapshots would stay behind in the real folder.
    prepare: ([, temporary], _project, env) => ({
      env: {
        XDG_DATA_HOME: env.XDG_DATA_HOME,
        OPENCODE_DB: join(temporary, 'opencode.db'),
        ...addingConfig(env, () => ({ snapshot: false, share: 'disabled' })),
      },
      moves: [],
      files: [],
    }),
  },
  instructions: { paths: /(^|\/)(AGENTS\.md$|opencode\.jsonc?$|\.opencode(\/|$))/, trustFlags: [] },
  isInteractive: (args) => !isHeadless(args),
  settingsIn: (args) => carriedFlags(SETTINGS, args, undefined).flags,
  unattended: (settings) => [...withoutSwitches(settings, '--auto'), '--auto'],
  // It would put quotes around an argument.
  headless: (settings, prompt, continues) => ({
    args: ['run', ...settings, ...(continues ? ['--continue'] : [])],
    input: prompt,
  }),
  interactive: (settings, prompt) => ({
    args: [
      ...carriedFlags(opencode.sessions.flags, settings, undefined).flags,
      ...(prompt === null ? [] : [`--prompt=${prompt}`]),
    ],
  }),
};
