import type { Agent, Installation } from '../agent.ts';
import { vocabulary } from './vocabulary.ts';

const FIRST_UNDETECTED_NODE = 24;

function missedByHerdr({ nodeMajor = 0 }: Installation): { text: string; remedy: string } | undefined {
  if (nodeMajor < FIRST_UNDETECTED_NODE) return undefined;
  return {
    text: `Herdr 0.8.2 can miss Gemini CLI on Node ${nodeMajor}, and its pane then gets no badge or toast.`,
    remedy: "Add this to your shell's start-up file: alias gemini='HERDR_AGENT=gemini gemini'",
  };
}

/** A bare word after one of its flags that take a list would join that list. */
function withPrompt(args: readonly string[], prompt: string): string[] {
  const isHeadless = ['-p', '--prompt'].includes(args.at(-1) ?? '');
  if (isHeadless) return [...args.slice(0, -1), `--prompt=${prompt}`];
  return [...args, `--prompt-interactive=${prompt}`];
}

export const gemini: Agent = {
  id: 'gemini',
  title: 'Gemini CLI',
  program: 'gemini',

  withPrompt,
  worktreeFlags: ['-w', '--worktree'],

  folder: { name: '.gemini', variable: 'GEMINI_CLI_HOME', belowVariable: '.gemini' },
  sessions: { resume: '--resume', flags: { carried: {}, dropped: {} } },
  missedByHerdr,

  transcripts: async () => (await import('./transcript.ts')).gemini,
  vocabulary,
  context: { compactsAt: (window) => window * 0.5 },
};
