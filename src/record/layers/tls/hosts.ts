import { MODEL_HOSTS } from '#server/agents/routing/model-hosts.ts';
import { HerdlensError } from '#server/model/error.ts';
import { oneLine } from '#server/model/format.ts';
import type { Target } from '#server/proxy/tunnel.ts';

/** A wildcard needs two labels after it, or it would take in a whole top-level domain. */
const PATTERN = /^(?:\*(?:\.[\w-]+){2,}|[\w-]+(?:\.[\w-]+)*)(?::\d{1,5})?$/;

function badHosts(problem: string): HerdlensError {
  return new HerdlensError('bad-tls-hosts', `--tls-hosts ${problem}`);
}

/** `a,b` replaces the usual list, and `+c` adds to it. */
export function chooseHosts(given?: readonly string[]): string[] {
  if (!given) return [...MODEL_HOSTS];
  if (given.length === 0) throw badHosts('is empty. Name a host, or leave the flag out.');
  const added = given.filter((host) => host.startsWith('+'));
  if (added.length > 0 && added.length < given.length)
    throw badHosts('mixes +HOST, which adds to the usual list, with HOST, which replaces it. Use one form.');
  const hosts = given.map((host) => host.replace(/^\+/, '').toLowerCase());
  const bad = hosts.find((host) => !PATTERN.test(host));
  if (bad !== undefined)
    throw badHosts(`has "${oneLine(bad, 60)}". Write HOST, HOST:PORT or *.DOMAIN.TLD: all hosts cannot be read.`);
  return [...new Set([...(added.length > 0 ? MODEL_HOSTS : []), ...hosts])];
}

export function isListed(patterns: readonly string[], { host, port }: Target): boolean {
  return patterns.some((pattern) => {
    const [name = '', onlyPort] = pattern.split(':');
    const fits = name.startsWith('*.') ? host.endsWith(name.slice(1)) : host === name;
    return fits && (!onlyPort || Number(onlyPort) === port);
  });
}
