import { text } from 'node:stream/consumers';
import * as z from 'zod';
import { networkOf } from '#server/agents/routing/network.ts';
import type { Env, Home } from '#server/config/home.ts';
import { HerdlensError } from '#server/model/error.ts';
import { parseJson } from '#server/model/json.ts';
import { loadPrices } from '#server/pricing/prices.ts';
import { createUpstream, describeFailure } from '#server/proxy/upstream.ts';
import { type Endpoint, keyHeaders } from '../player/live/target.ts';
import { endpointOf, type Gateway, readGateway } from './gateway.ts';

const listSchema = z.object({ data: z.array(z.object({ id: z.string() })) });

const TIMEOUT_MS = 15_000;
const HAS_NO_LIST = [404, 405, 501];

async function get(url: URL, endpoint: Endpoint, env: Env): Promise<{ status: number; text: string }> {
  const upstream = createUpstream(networkOf(env, process.cwd()));
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const answer = await upstream.send({ url, method: 'GET', headers: keyHeaders(endpoint), signal });
    return { status: answer.statusCode ?? 0, text: await text(answer) };
  } catch (error) {
    throw new HerdlensError(
      'gateway-failed',
      `Could not reach ${describeFailure(url, error)}. Check the gateway's URL.`,
    );
  } finally {
    upstream.destroy();
  }
}

/** The models that a gateway has, or null if it keeps no list. A redirect is not followed, since the key would go along. */
export async function offeredModels(gateway: Gateway, env: Env): Promise<string[] | null> {
  const endpoint = endpointOf(gateway, env);
  const url = new URL(`${endpoint.baseUrl}/models`);
  const { status, text } = await get(url, endpoint, env);
  if (HAS_NO_LIST.includes(status)) return null;
  const list = listSchema.safeParse(parseJson(text));
  if (status === 200 && list.success) return list.data.data.map(({ id }) => id);
  if (status === 401 || status === 403) {
    throw new HerdlensError(
      'gateway-refused',
      `${url.origin} turned down ${endpoint.key ? 'the key' : 'a call with no key'} (HTTP ${status}). Give it one that it knows.`,
    );
  }
  throw new HerdlensError('gateway-failed', `${url} gave no list of models (HTTP ${status}). Check the gateway's URL.`);
}

export interface ModelRow {
  model: string;
  /** `compare` uses it by default. */
  compared: boolean;
  /** List prices in dollars per million tokens, or null where none is known. */
  inputUsd: number | null;
  outputUsd: number | null;
  /** The prices are an older model's. */
  estimated: boolean;
}

interface ModelList {
  gateway: string;
  models: ModelRow[];
}

/** The models to compare, and with `all`, or if there are none, the others that the gateway has. */
export async function listModels({ home, env, all }: { home: Home; env: Env; all?: boolean }): Promise<ModelList> {
  const gateway = readGateway(home);
  if (!gateway) throw new HerdlensError('no-gateway', 'No gateway is set up. Name one with `herdlens gateway URL`.');
  const offered = all || gateway.models.length === 0 ? await offeredModels(gateway, env) : null;
  const prices = loadPrices(home);
  const models = [...new Set([...gateway.models, ...(offered ?? [])])].map((model): ModelRow => {
    const listing = prices.listing(model, Date.now());
    const { input: inputUsd = null, output: outputUsd = null } = listing?.card.rates ?? {};
    const compared = gateway.models.includes(model);
    return { model, compared, inputUsd, outputUsd, estimated: Boolean(listing?.pricedAs) };
  });
  return { gateway: gateway.url, models };
}
