import { Command } from 'commander';
import { type Shell, usersShell } from '#src/setup/shell-init.ts';
import { type CommonFlags, report } from '#src/terminal/output.ts';
import { examples } from '../../arguments.ts';
import { outline } from '../../completion/outline.ts';
import { COMPLETION_SCRIPTS } from '../../completion/scripts.ts';
import { shellArgument } from './shell-init.ts';

const EXAMPLES = [
  'completion bash > ~/.local/share/bash-completion/completions/herdlens',
  'completion zsh > "$fpath[1]/_herdlens"',
  'completion fish > ~/.config/fish/completions/herdlens.fish',
];

export const command = new Command('completion')
  .description('print a script that completes commands, flags, runs and prompts in your shell')
  .addArgument(shellArgument())
  .addHelpText('after', examples(...EXAMPLES))
  .action((shell: Shell | undefined, flags: CommonFlags, self: Command) => {
    const script = COMPLETION_SCRIPTS[shell ?? usersShell(process.env)](outline(self.parent ?? self));
    report(flags, { script }, () => [script]);
  });
