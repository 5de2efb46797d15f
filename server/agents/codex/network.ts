// How Codex reaches the outside, where no variable of the launcher's says so.
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import type { Env } from '#server/config/home.ts';
import { readText } from '#server/config/read-text.ts';
import { namesProxy } from '../routing/network.ts';
import { hasProxyScript } from '../routing/system-proxy.ts';

/** Codex lays its own `.env` over its environment, but for names that start with `CODEX_`. */
export function savedEnv(home: string): Env {
  const saved = Object.entries(parseEnv(readText(join(home, '.env'))));
  return Object.fromEntries(saved.filter(([name]) => !/^CODEX_/i.test(name)));
}

export function networkBypass(home: string, env: Env, saved: Env, respectsSystem: boolean): string | undefined {
  const lists = [saved.NO_PROXY, saved.no_proxy].filter((list) => list !== undefined);
  if (namesProxy({ ...env, ...saved }) && lists.some((list) => !/(^|,)\s*(\*|127\.0\.0\.1)\s*(,|$)/.test(list)))
    return `NO_PROXY in ${join(home, '.env')} would send calls for the recorder to your proxy. Add 127.0.0.1 to it.`;
  if (respectsSystem && hasProxyScript())
    return "A script in the system's settings chooses Codex's proxy, and herdlens cannot run it. Name the proxy in HTTPS_PROXY, and turn features.respect_system_proxy off.";
  return undefined;
}
