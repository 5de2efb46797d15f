import { firstAnswer, partsOf } from '#server/agents/registry.ts';
import { isHttpUrl, overriddenOrigin, VENDOR_ORIGINS } from '#server/agents/routing/upstreams.ts';
import type { Env, Home } from '#server/config/home.ts';
import type { DialectId } from '#server/model/conversation.ts';
import { HerdlensError } from '#server/model/error.ts';
import type { Provider } from '#server/model/http.ts';
import { providerOf } from '#server/pricing/names.ts';
import { apiNameOf, traitsOf } from '#server/pricing/traits.ts';
import { endpointOf, type Gateway, readGateway } from '../gateway/gateway.ts';
import { OWN_TARGET, type Target } from '../player/live/target.ts';
import { mainTurns, type Playable } from '../player/recording.ts';

const VENDORS: Record<Provider, { key: string; baseUrl?: string; dialect: DialectId }> = {
  anthropic: { key: 'ANTHROPIC_API_KEY', baseUrl: 'ANTHROPIC_BASE_URL', dialect: 'messages' },
  openai: { key: 'OPENAI_API_KEY', baseUrl: 'OPENAI_BASE_URL', dialect: 'responses' },
  xai: { key: 'XAI_API_KEY', dialect: 'responses' },
};

const NAMED = /^(anthropic|openai|xai|gateway):(.+)$/;

function ownProviderOf(recording: Playable): Provider {
  const [first] = mainTurns(recording);
  const byDialect = first?.request.dialect.id === 'messages' ? 'anthropic' : 'openai';
  return recording.driver?.provider ?? providerOf(first?.request.model ?? '') ?? byDialect;
}

/** A key in the environment is meant for the base URL beside it, where there is one. */
function viaVendor(model: string, provider: Provider, env: Env): Target {
  const vendor = VENDORS[provider];
  const urlVariable = vendor.baseUrl ?? firstAnswer(partsOf('variables'), ({ baseUrl }) => baseUrl?.[provider]) ?? '';
  const [origin, usual = ''] = [overriddenOrigin(provider, env), env[urlVariable]?.replace(/\/+$/, '')];
  const key = env[vendor.key] || undefined;
  const own = isHttpUrl(usual) ? usual + (provider === 'anthropic' ? '/v1' : '') : undefined;
  const elsewhere = origin ? `${origin}/v1` : own;
  if (!key && !elsewhere) {
    throw new HerdlensError(
      'no-key',
      `${model} needs a key of its own. Set ${vendor.key}, or name a gateway with \`herdlens gateway\`.`,
    );
  }
  const baseUrl = elsewhere ?? `${VENDOR_ORIGINS[provider]}/v1`;
  // Of the servers that stand in for OpenAI, many know only Chat Completions.
  const isStandIn = new URL(baseUrl).origin !== VENDOR_ORIGINS[provider] && vendor.dialect === 'responses';
  const dialect = isStandIn && !traitsOf(model).needsResponses ? 'chat' : vendor.dialect;
  return {
    model: apiNameOf(model),
    endpoint: { baseUrl, dialect, key },
    reason: `${new URL(baseUrl).origin}, with ${key ? vendor.key : 'no key'}`,
  };
}

function viaGateway(model: string, gateway: Gateway | undefined, env: Env): Target {
  if (!gateway)
    throw new HerdlensError('no-gateway', `No gateway is set up for ${model}. Name one with \`herdlens gateway\`.`);
  return { model, endpoint: endpointOf(gateway, env), reason: `the gateway at ${new URL(gateway.url).origin}` };
}

/** Chooses the endpoint for a model. `PROVIDER:MODEL` and `gateway:MODEL` name it outright. */
export function targetOf(given: string | null, recording: Playable, home: Home, env: Env): Target {
  if (given === null) return OWN_TARGET;
  const [, named, model = given] = NAMED.exec(given) ?? [];
  const gateway = readGateway(home);
  if (named === 'gateway' || (!named && gateway?.models.includes(model))) return viaGateway(model, gateway, env);
  const provider = (named as Provider | undefined) ?? providerOf(model);
  if (provider === ownProviderOf(recording))
    return { ...OWN_TARGET, model: recording.driver?.takesModels ? model : apiNameOf(model) };
  if (!named && gateway) return viaGateway(model, gateway, env);
  return provider ? viaVendor(model, provider, env) : { ...OWN_TARGET, model };
}
