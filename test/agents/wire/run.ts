import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { agentEnv } from '../../support/agent-env.ts';

export const PROMPT = 'Make hello.txt';

/** Runs a real agent headless against a base URL, in a throwaway home. */
export async function runAgent(agent, baseUrl, { env: extra = {}, args = [] } = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'herdlens-wire-')));
  onTestFinished(() => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));
  const cwd = join(home, 'project');
  mkdirSync(cwd);
  const { argv, env } = agentEnv({ agent, home, prompt: PROMPT, baseUrl, args });
  const options = {
    cwd,
    env: { ...env, ...extra },
    extendEnv: false,
    stdin: 'ignore',
    reject: false,
    timeout: 100_000,
  };
  const { exitCode, stdout, stderr } = await execa(argv[0], argv.slice(1), options);
  return { home, cwd, exitCode, stdout, stderr };
}
