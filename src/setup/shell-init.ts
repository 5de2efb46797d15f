// One line in the user's rc file, so that a typed `claude`, `codex` or `grok` is recorded too.
import { basename, join } from 'node:path';
import { type Env, type Home, userHome } from '../../server/config/home.ts';
import { HerdlensError } from '../../server/model/error.ts';
import { shellQuote } from '../../server/model/format.ts';
import { editSteps, type Plan } from './plan.ts';
import { shellFunctions, shimPath, shimSteps, TYPED_AGENTS, thisCopy } from './shim.ts';
import { appendParagraph, cutParagraph, rewrite, splice } from './text.ts';
import { readUserFile } from './user-file.ts';

export const SHELLS = ['bash', 'zsh', 'fish'] as const;

export type Shell = (typeof SHELLS)[number];

const MARK = '# added by herdlens shell-init';
const OUR_LINE = new RegExp(`^if .* ${MARK}$`, 'm');

export function knownShell(env: Env): Shell | undefined {
  return SHELLS.find((shell) => shell === basename(env.SHELL ?? ''));
}

export function usersShell(env: Env): Shell {
  const shell = knownShell(env);
  if (shell) return shell;
  const found = env.SHELL ? `Your shell, ${env.SHELL}, is not one that herdlens knows.` : 'SHELL is not set.';
  throw new HerdlensError('unknown-shell', `${found} Name one of these: ${SHELLS.join(', ')}.`);
}

function rcFile(shell: Shell, env: Env): string {
  switch (shell) {
    case 'bash':
      return join(userHome(env), '.bashrc');
    case 'zsh':
      return join(env.ZDOTDIR || userHome(env), '.zshrc');
    case 'fish':
      return join(env.XDG_CONFIG_HOME || join(userHome(env), '.config'), 'fish', 'config.fish');
  }
}

function sourceLine(shell: Shell, home: Home): string {
  const script = shellQuote(shimPath(home, shell === 'fish' ? 'init.fish' : 'init.sh'));
  return shell === 'fish'
    ? `if status is-interactive; and test -f ${script}; source ${script}; end ${MARK}`
    : `if [ -f ${script} ]; then . ${script}; fi ${MARK}`;
}

function addLine(text: string, line: string): string {
  const old = OUR_LINE.exec(text);
  return old ? splice(text, old.index, old.index + old[0].length, line) : appendParagraph(text, [line]);
}

function removeLine(text: string): string {
  const old = OUR_LINE.exec(text);
  return old ? cutParagraph(text, old.index, old.index + old[0].length) : text;
}

function warnings(shell: Shell, rc: string, env: Env): string[] {
  const ownedByUser = TYPED_AGENTS.filter((name) =>
    new RegExp(`^\\s*((alias|function) ${name}\\b(?!-)|${name} ?\\(\\))`, 'm').test(rc),
  );
  const profile = shell === 'bash' ? readUserFile(join(userHome(env), '.bash_profile')) : null;
  return [
    ...ownedByUser.map(
      (name) => `Your own \`${name}\` is kept. To be sure that it is recorded, have it run \`herdlens ${name}\`.`,
    ),
    ...(profile === null || profile.includes('.bashrc')
      ? []
      : ['For login shells, add `. ~/.bashrc` to ~/.bash_profile.']),
  ];
}

export function hasShellInit(shell: Shell, env: Env): boolean {
  return OUR_LINE.test(readUserFile(rcFile(shell, env)) ?? '');
}

export function planShellInit(shell: Shell, home: Home, env: Env): Plan {
  const path = rcFile(shell, env);
  const before = readUserFile(path);
  const after = rewrite(before, (text) => addLine(text, sourceLine(shell, home)));
  const summary = `Record the agents that you type in ${shell}`;
  return {
    steps: [...shimSteps(home), ...editSteps(summary, { path, before, after })],
    notes: [
      'It takes effect in new shells. `HERDLENS_OFF=1 claude` runs one unrecorded.',
      ...warnings(shell, before ?? '', env),
    ],
  };
}

export function planShellRemoval(shell: Shell, env: Env): Plan {
  const path = rcFile(shell, env);
  const before = readUserFile(path);
  const steps = editSteps(`Stop recording typed agents in ${shell}`, {
    path,
    before,
    after: rewrite(before, removeLine),
  });
  return { steps, notes: steps.length > 0 ? [`A ${shell} that is open goes on recording until it is closed.`] : [] };
}

/** The functions themselves, for a user who would rather `eval` them. */
export function shellInitScript(shell: Shell): string {
  return shellFunctions(shell === 'fish' ? 'fish' : 'sh', thisCopy());
}
