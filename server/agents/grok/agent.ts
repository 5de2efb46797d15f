import { join } from 'node:path';
import { asArray, asObject } from '#server/model/json.ts';
import type { AgentWith } from '../agent.ts';
import { HELLO } from '../first-request.ts';
import { hasFlag, withLastArgument } from '../routing/flags.ts';
import { readState } from '../state-files.ts';
import { differences } from './differences.ts';
import { flags } from './flags.ts';
import { remedies } from './remedies.ts';
import { report } from './report.ts';
import { vocabulary } from './vocabulary.ts';
import { wire } from './wire.ts';

const NO_MODEL =
  `clone completions cursor-worker disk-usage doctor du export help inspect leader login logout mcp memory
  models plugin sessions setup trace update usage v version worktree wrap`.split(/\s+/);

export const API_URL_VARIABLE = 'GROK_XAI_API_BASE_URL';

export const grok: AgentWith<'folder' | 'worktreeFlags'> = {
  id: 'grok',
  title: 'Grok',
  program: 'grok',

  route: async (input) => (await import('./launch.ts')).route(input),
  launcher: { label: 'Grok', npmPackage: '@xai-official/grok', herdrKeys: ['y', 'shift+y'] },
  callsNoModel: (args) => hasFlag(args, '-h', '--help', '-v', '--version') || NO_MODEL.includes(args[0] ?? ''),
  // Its headless flag takes the prompt as a value.
  withPrompt: (args, prompt) =>
    ['-p', '--single'].includes(args.at(-1) ?? '') ? [...args, prompt] : withLastArgument(args, prompt),
  differences,
  readsSystemProxy: true,
  worktreeFlags: ['-w', '--worktree'],
  variables: { ca: 'GROK_EXTRA_CA_BUNDLE', baseUrl: { xai: API_URL_VARIABLE } },

  folder: { name: '.grok', variable: 'GROK_HOME' },
  sessions: {
    resume: '--resume',
    flags,
    copyFlag: '--fork-session',
    openIn: (dir, pid) =>
      asArray(readState(join(dir, 'active_sessions.json')))
        .map(asObject)
        .flatMap((open) => (open.pid === pid ? [open.session_id] : [])),
  },
  herdr: { reports: 'first-session' },
  quotaHint: 'Grok logs its weekly pool only after `grok login`.',

  traceName: 'grok-build',
  firstRequest: { args: { headless: ['-p', HELLO], interactive: [HELLO] } },
  rerun: async () => (await import('./rerun.ts')).driver,

  dialogs: async () => (await import('./dialogs.ts')).readDialog,
  transcripts: async () => (await import('./transcript.ts')).grok,
  report,
  wire,
  vocabulary,
  remedies,
  context: { compactsAt: (window) => window * 0.8 },
};
