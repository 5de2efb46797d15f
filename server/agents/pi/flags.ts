import type { FlagTable } from '../carried-flags.ts';

export const flags: FlagTable = {
  carried: {
    nothing: `-a --approve --no-approve --no-builtin-tools --no-context-files --no-extensions --no-mcp --no-session
      --no-prompt-templates --no-skills --no-themes --no-tools --offline --verbose`,
    // Switches such as `-nt` read as `-n` with its value attached, and so are carried too.
    value: `--agent-dir --api-key --append-system-prompt -e --extension --exclude-tools --model --models -n --name
      --prompt-template --provider --session-dir --skill --system-prompt --theme --thinking -t --tools --tui-mode
      --use-theme`,
  },
  dropped: {
    nothing: '-c --continue -r --resume',
    value: '--fork --session --session-id',
  },
};
