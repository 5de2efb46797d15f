import { realpathSync } from 'node:fs';
import type { AgentWith, Installation } from '../agent.ts';
import { HELLO } from '../first-request.ts';
import { hasFlag } from '../routing/flags.ts';
import { differences } from './differences.ts';
import { flags } from './flags.ts';
import { sessionOf } from './paths.ts';
import { vocabulary } from './vocabulary.ts';
import { wire } from './wire.ts';

const PACKAGE = '@earendil-works/pi-coding-agent';
const OLD_SCOPE = '/@mariozechner/';
const NO_MODEL = ['auth', 'config', 'install', 'list', 'mcp', 'remove', 'uninstall', 'update'];
const RESERVED_TOKENS = 16_384;

/** The older package knows no `--`, and both take a word that starts with `@` for a file. */
export function withPrompt(args: readonly string[], prompt: string): string[] {
  return [...args, prompt.replace(/^[-@]/, ' $&')];
}

function missedByHerdr({ path, lacksIntegration }: Installation): { text: string; remedy?: string } | undefined {
  if (realpathSync(path).includes(OLD_SCOPE))
    return { text: `Herdr's integration reports no session of this older Pi. It does for ${PACKAGE}.` };
  if (!lacksIntegration) return undefined;
  return {
    text: 'Without its integration, Herdr never sees Pi work, so an unrecorded pane gets no badge or toast.',
    remedy: 'Run `herdr integration install pi`, and start Pi again.',
  };
}

export const pi: AgentWith<'folder'> = {
  id: 'pi',
  title: 'Pi',
  program: 'pi',

  route: async (input) => (await import('./launch.ts')).route(input),
  launcher: { label: 'Pi', npmPackage: PACKAGE, herdrKeys: ['alt+p', 'alt+i'] },
  callsNoModel: (args) =>
    hasFlag(args, '-h', '--help', '-v', '--version', '--list-models', '--export') || NO_MODEL.includes(args[0] ?? ''),
  withPrompt,
  differences,

  folder: { name: '.pi/agent', variable: 'PI_CODING_AGENT_DIR' },
  sessions: { resume: '--session', flags, hidesArguments: true },
  herdr: { reports: 'every-session', sessionAt: sessionOf },
  missedByHerdr,

  firstRequest: { args: { headless: ['-p', HELLO], interactive: [HELLO] }, env: { PI_OFFLINE: '1' } },
  rerun: async () => (await import('./rerun.ts')).driver,

  transcripts: async () => (await import('./transcript.ts')).pi,
  wire,
  vocabulary,
  context: { compactsAt: (window) => window - RESERVED_TOKENS, millionSince: 4.06 },
};
