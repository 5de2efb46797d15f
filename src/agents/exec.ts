import type { Adapter } from './adapter.ts';
import { originRoute, versionedRoute } from './upstreams.ts';

/** Any program that reads the SDKs' base-URL variables. */
export const exec: Adapter = {
  name: 'exec',
  title: 'Any command',
  program: null,
  route({ baseUrl, args, env }) {
    const anthropic = originRoute('anthropic', env, env.ANTHROPIC_BASE_URL);
    const openai = versionedRoute('openai', env, env.OPENAI_BASE_URL || env.OPENAI_API_BASE);
    return {
      args,
      env: { ANTHROPIC_BASE_URL: baseUrl, OPENAI_BASE_URL: `${baseUrl}/v1`, OPENAI_API_BASE: `${baseUrl}/v1` },
      routes: [
        { ...anthropic, when: 'anthropic-version' },
        { ...anthropic, prefix: '/v1/messages', upstream: `${anthropic.upstream.replace(/\/+$/, '')}/v1/messages` },
        openai,
        anthropic,
      ],
    };
  },
};
