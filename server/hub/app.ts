import { type Context, Hono, type Next } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { formatAddress, parseAddress } from '#server/model/api/address.ts';
import { HerdlensError, messageOf } from '#server/model/error.ts';
import type { Access } from './access.ts';
import { hashSource, readAsset } from './assets.ts';

/** The signed-out page may fetch nothing, so its style is in it. */
function policyFor(signedOut: string): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' ${hashSource(/<style>(.*)<\/style>/s.exec(signedOut)?.[1] ?? '')}`,
    "connect-src 'self'",
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; ');
}

const HEADERS = {
  'cache-control': 'no-store',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

/** Any other name that leads here is somebody's DNS pointed at loopback. Any port will do, for `ssh -L`. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

const STATUSES: [code: RegExp, status: ContentfulStatusCode][] = [
  [/^signed-out$/, 401],
  [/^foreign-/, 403],
  [/^no-such-/, 404],
  [/^not-(live|held)$/, 409],
  [/^too-large$/, 413],
  [/^store-/, 503],
];

function failure(error: unknown, context: Context): Response {
  const code = error instanceof HerdlensError ? error.code : 'internal';
  const status = STATUSES.find(([pattern]) => pattern.test(code))?.[1] ?? (code === 'internal' ? 500 : 400);
  return context.json({ error: { code, message: messageOf(error) } }, status);
}

function assertOurs({ req }: Context): void {
  const host = req.header('host') ?? '';
  if (!LOOPBACK_HOST.test(host))
    throw new HerdlensError('foreign-host', 'The hub answers only to 127.0.0.1 or localhost.');
  if (req.method === 'GET' || req.method === 'HEAD' || req.header('origin') === `http://${host}`) return;
  throw new HerdlensError('foreign-origin', `A write must have the header "Origin: http://${host}".`);
}

function assertNotCrossSite({ req }: Context): void {
  if (req.header('sec-fetch-site') !== 'cross-site') return;
  throw new HerdlensError('foreign-origin', 'Another site may link to the dashboard, but not to its API.');
}

/** Somebody who types `/overview` means `/#/overview`. */
function leadToView(context: Context, next: Next): Response | Promise<void> {
  const { pathname, search } = new URL(context.req.url);
  if (pathname.startsWith('/api/') || !context.req.header('accept')?.includes('text/html')) return next();
  return context.redirect(`/${formatAddress(parseAddress(`#${pathname.replace(/\/$/, '')}${search}`))}`);
}

function noSuchRoute(context: Context): Response {
  const message = `The hub has no route ${context.req.method} ${context.req.path}. The manual's api.md lists them.`;
  return failure(new HerdlensError('no-such-route', message), context);
}

/** The pages and the API, behind the checks that every request passes. */
export function createApp(access: Access, api: Hono): Hono {
  // Read now: an upgrade may replace the files while this hub runs.
  const page = readAsset('index.html');
  const signedOut = readAsset('signed-out.html');
  const script = readAsset('dashboard.js');
  const style = readAsset('style.css');
  const headers = Object.entries({ ...HEADERS, 'content-security-policy': policyFor(signedOut) });

  return new Hono()
    .onError(failure)
    .notFound(noSuchRoute)
    .use((context, next) => {
      for (const [name, value] of headers) context.header(name, value);
      assertOurs(context);
      return next();
    })
    .on('GET', ['/sign-in', '/sign-in/'], (context) => {
      const isIn = access.signIn(context, context.req.query('ticket') ?? '') || access.isSignedIn(context);
      // The browser keeps the link's fragment, which names the view to open, across the redirect.
      return isIn ? context.redirect('/') : context.html(signedOut, 401);
    })
    .get('/', (context) => (access.isSignedIn(context) ? context.html(page) : context.html(signedOut, 401)))
    .get('*', leadToView)
    .use((context, next) => {
      assertNotCrossSite(context);
      if (access.isSignedIn(context)) return next();
      throw new HerdlensError('signed-out', 'You are not signed in. Run `herdlens open` for a new link.');
    })
    .get('/dashboard.js', (context) => context.body(script, 200, { 'content-type': 'text/javascript; charset=utf-8' }))
    .get('/style.css', (context) => context.body(style, 200, { 'content-type': 'text/css; charset=utf-8' }))
    .route('/api/v1', api);
}
