import { join } from 'node:path';
import { accountOf } from '../../../server/config/accounts.ts';
import { type Env, userHome } from '../../../server/config/home.ts';
import type { Adapter } from '../adapter.ts';
import { flagValue, hasFlag } from '../flags.ts';
import { versionedRoute } from '../upstreams.ts';

const NO_MODEL =
  `clone completions cursor-worker disk-usage doctor du export help inspect leader login logout mcp memory models plugin
  sessions setup trace update usage v version worktree wrap`.split(/\s+/);

const LOGIN_BACKEND = 'https://cli-chat-proxy.grok.com/v1';

function grokHome(env: Env): string {
  return env.GROK_HOME || join(userHome(env), '.grok');
}

export const grok: Adapter = {
  name: 'grok',
  title: 'Grok',
  program: 'grok',
  callsNoModel: (args) => hasFlag(args, '-h', '--help', '-v', '--version') || NO_MODEL.includes(args[0] ?? ''),
  route({ baseUrl, args, env }) {
    return {
      args,
      env: { GROK_XAI_API_BASE_URL: `${baseUrl}/v1`, GROK_CLI_CHAT_PROXY_BASE_URL: `${baseUrl}/login/v1` },
      routes: [
        versionedRoute('xai', env, env.GROK_XAI_API_BASE_URL),
        versionedRoute('xai', env, env.GROK_CLI_CHAT_PROXY_BASE_URL || LOGIN_BACKEND, '/login/v1'),
      ],
      account: accountOf('grok', grokHome(env)),
      workDir: flagValue(args, '--cwd'),
    };
  },
};
