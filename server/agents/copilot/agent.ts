import type { Agent } from '../agent.ts';
import { hasFlag } from '../routing/flags.ts';
import { vocabulary } from './vocabulary.ts';

export const copilot: Agent = {
  id: 'copilot',
  title: 'GitHub Copilot CLI',
  program: 'copilot',

  // Its prompt is always a flag's value.
  withPrompt: (args, prompt) =>
    hasFlag(args.slice(-1), '-p', '--prompt', '-i', '--interactive')
      ? [...args, prompt]
      : [...args, `--interactive=${prompt}`],

  folder: { name: '.copilot', variable: 'COPILOT_HOME' },
  sessions: { resume: '--resume', flags: { carried: {}, dropped: {} } },
  herdr: { reports: 'every-session' },
  missedByHerdr: () => ({
    text: 'Herdr sees its work begin and end a second or two late, and more on a busy machine.',
  }),

  transcripts: async () => (await import('./transcript.ts')).copilot,
  vocabulary,
  context: { compactsAt: (window) => window * 0.8 },
};
