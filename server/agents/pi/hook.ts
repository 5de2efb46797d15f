// An extension, which runs inside Pi. It redirects model calls as they leave, since Pi shapes its requests by their
// base URL and would send others to a recorder's.
import { CALLER_HEADER } from '#server/model/http.ts';

/** The little that is used of Pi's API for extensions. */
interface Context {
  sessionManager: { getSessionId(): string };
  model?: { id: string; api: string; baseUrl: string };
}
interface Extensions {
  on(event: string, handler: (event: unknown, context: Context) => unknown): void;
}

interface State {
  sessionId: string;
  /** The session has built a request, which is the next to leave. */
  isAwaited: boolean;
  /** That request's body, which a retry sends again. */
  ownBody?: unknown;
}

const { HERDLENS_FETCH_VIA: via, HERDLENS_FETCH_ORIGINS: origins = '', HERDLENS_PI_RERUN: isRerun } = process.env;
const listed = new Set(origins.split(','));
const MODEL_PATH = /\/(messages|responses|chat\/completions)$/;
const RECORDED_API = /^(anthropic-messages|openai-completions|.*-responses)$/;

/** Pi answers this by sending the whole conversation, which a recording needs, from then on. */
const NO_THREADS = {
  message: 'herdlens records whole requests.',
  details: { error_code: 'thread_unsupported_request' },
};

function atRecorder(address: string): string | undefined {
  const url = URL.canParse(address) && new URL(address.replace(/^ws/, 'http'));
  if (!url || !listed.has(url.origin) || !MODEL_PATH.test(url.pathname)) return undefined;
  return `${via}/${url.host}${url.pathname}${url.search}`;
}

function usesThread(headers: Headers, body: unknown): boolean {
  const mayUse = headers.get('anthropic-beta')?.includes('message-threads') && typeof body === 'string';
  return Boolean(mayUse && JSON.parse(body).thread);
}

function callerOf({ sessionId }: State, isOwn: boolean): string {
  return `pi ${isOwn ? 'own' : 'other'} ${sessionId}`;
}

function redirectFetch(state: State): void {
  globalThis.fetch = new Proxy(fetch, {
    async apply(original, _this, [input, init]: Parameters<typeof fetch>) {
      const target = init?.method === 'POST' && atRecorder(String(input));
      if (!target) return original(input, init);
      const headers = new Headers(init.headers);
      if (usesThread(headers, init.body)) return Response.json({ type: 'error', error: NO_THREADS }, { status: 400 });
      if (state.isAwaited) Object.assign(state, { isAwaited: false, ownBody: init.body });
      headers.set(CALLER_HEADER, callerOf(state, init.body === state.ownBody));
      return original(target, { ...init, headers });
    },
  });
}

/** A ChatGPT login calls its model over a WebSocket, where the runtime has one. */
function redirectSockets(state: State): void {
  if (!globalThis.WebSocket) return;
  globalThis.WebSocket = new Proxy(WebSocket, {
    construct(original, [address, options], subclass) {
      const target = atRecorder(String(address))?.replace(/^http/, 'ws');
      if (!target) return Reflect.construct(original, [address, options], subclass);
      const headers = { ...options?.headers, [CALLER_HEADER]: callerOf(state, state.isAwaited) };
      return Reflect.construct(original, [target, { ...options, headers }], subclass);
    },
  });
}

function redirect(): State {
  const state = { sessionId: '', isAwaited: false };
  redirectFetch(state);
  redirectSockets(state);
  return state;
}

/** A replay must not reach a provider past the recorder. */
function refuseUnrecorded(_event: unknown, { model }: Context): { action: 'handled' } | undefined {
  if (!model || (RECORDED_API.test(model.api) && atRecorder(`${model.baseUrl}/messages`))) return undefined;
  console.error(`herdlens: Pi would call ${model.id}, which is not recorded. Make the run's model Pi's default.`);
  process.exitCode = 1;
  return { action: 'handled' };
}

export default function hook(pi: Extensions): void {
  // Pi loads an extension again for each session.
  const shared = globalThis as { herdlensPi?: State };
  shared.herdlensPi ??= redirect();
  const state = shared.herdlensPi;

  function setOn(event: string, isAwaited: boolean): void {
    pi.on(event, (_event, { sessionManager }) => {
      Object.assign(state, { isAwaited, sessionId: sessionManager.getSessionId() });
    });
  }
  setOn('session_start', false);
  setOn('before_provider_request', true);
  setOn('turn_end', false);
  setOn('tool_execution_start', false);
  if (isRerun) pi.on('input', refuseUnrecorded);
}
