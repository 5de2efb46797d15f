// A ChatGPT workspace may be bound to one region. Codex asks the backend about that, and then calls the region's host
// with a routing header, but not from behind a base URL. So the recorder asks, and routes, in its place.
import { text as wholeText } from 'node:stream/consumers';
import { messageOf } from '#server/model/error.ts';
import { type Header, headerValue, withoutHeaders } from '#server/model/http.ts';
import { asArray, asObject, asString } from '#server/model/json.ts';
import type { Upstream } from '#server/proxy/upstream.ts';

const ROUTING_HEADER = 'x-openai-account-routing-override';
const LOGIN_HEADERS = ['authorization', 'chatgpt-account-id', 'user-agent', 'x-openai-fedramp'];
const UNBOUND = 'NO_CONSTRAINT';
/** As long as Codex waits. */
const TIMEOUT_MS = 15_000;

interface Region {
  origin: string;
  headers: Header[];
}

async function askRegion(upstream: Upstream, backend: URL, headers: readonly Header[]): Promise<Region> {
  const answer = await upstream.send({
    url: new URL(`${backend.pathname.replace(/\/$/, '')}/wham/accounts/check`, backend.origin),
    method: 'GET',
    headers: headers.filter(([name]) => LOGIN_HEADERS.includes(name.toLowerCase())),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const text = await wholeText(answer);
  if (answer.statusCode !== 200) throw new Error(`status ${answer.statusCode}`);
  const id = headerValue(headers, 'chatgpt-account-id');
  const account = asObject(asArray(asObject(JSON.parse(text)).accounts).find((each) => asObject(each).id === id));
  const [origin, routing] = [asString(account.workspace_backend_origin), asString(account.account_routing_override)];
  if (!routing || !(origin === UNBOUND || origin?.startsWith('https://'))) throw new Error('its answer names none');
  return {
    origin: origin === UNBOUND ? backend.origin : new URL(origin).origin,
    headers: routing === UNBOUND ? [] : [[ROUTING_HEADER, routing]],
  };
}

/** `backend` is Codex's `chatgpt_base_url`. Like Codex, this sends no prompt while the region is unknown. */
export function withinWorkspaceRegion(upstream: Upstream, backend: URL): Upstream {
  const regions = new Map<string, Promise<Region>>();

  function regionOf(account: string, headers: readonly Header[]): Promise<Region> {
    const region = regions.get(account) ?? askRegion(upstream, backend, headers);
    regions.set(account, region);
    // The agent's retry asks again.
    region.catch(() => regions.delete(account));
    return region;
  }

  function isBound(url: URL): boolean {
    return (
      (url.origin === backend.origin || /(^|\.)chatgpt\.com$/.test(url.host)) && /\/responses\b/.test(url.pathname)
    );
  }

  return {
    destroy: upstream.destroy,
    async send(request) {
      const { url, headers } = request;
      const account = isBound(url) && headerValue(headers, 'chatgpt-account-id');
      if (!account) return upstream.send(request);
      const region = await regionOf(account, headers).catch((error) => {
        throw new Error(`nothing was sent, as the workspace's region could not be learnt (${messageOf(error)})`);
      });
      return upstream.send({
        ...request,
        url: new URL(region.origin + url.pathname + url.search),
        headers: [...withoutHeaders(headers, new Set([ROUTING_HEADER])), ...region.headers],
      });
    },
  };
}
