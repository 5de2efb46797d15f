import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';
import { type Home, privateDir } from '#server/config/home.ts';

export interface Access {
  /** Good for one sign-in, soon. */
  newTicket(): string;
  /** Trades a ticket for the cookie. False if it is spent, late or made up. */
  signIn(context: Context, ticket: string): boolean;
  isSignedIn(context: Context): boolean;
}

const TICKET_MS = 10 * 60_000;
const COOKIE_SECONDS = 30 * 24 * 3600;

/** It outlasts the hub, so that a page stays signed in across a restart. */
function loadSecret(home: Home): string {
  const path = join(privateDir(home), 'hub.secret');
  const saved = existsSync(path) ? readFileSync(path, 'utf8').trim() : '';
  if (/^[0-9a-f]{64}$/.test(saved)) return saved;
  const secret = randomBytes(32).toString('hex');
  writeFileSync(path, secret, { mode: 0o600 });
  return secret;
}

export function createAccess(home: Home): Access {
  const secret = loadSecret(home);
  const derive = (purpose: string): string => createHmac('sha256', secret).update(purpose).digest('hex');
  const matches = (given: string, wanted: string): boolean =>
    timingSafeEqual(Buffer.from(derive(given)), Buffer.from(derive(wanted)));
  // Cookies ignore ports, so the hubs of two homes need two names.
  const cookie = { name: `herdlens-${derive('name').slice(0, 8)}`, value: derive('browser') };
  const tickets = new Map<string, number>();

  return {
    newTicket(): string {
      const ticket = randomBytes(16).toString('base64url');
      tickets.set(ticket, Date.now() + TICKET_MS);
      return ticket;
    },
    signIn(context: Context, ticket: string): boolean {
      const isGood = (tickets.get(ticket) ?? 0) > Date.now();
      tickets.delete(ticket);
      // A strict cookie is not sent after a click on another site's page, such as a terminal in a browser.
      if (isGood)
        setCookie(context, cookie.name, cookie.value, { httpOnly: true, sameSite: 'Lax', maxAge: COOKIE_SECONDS });
      return isGood;
    },
    isSignedIn: (context: Context): boolean =>
      matches(getCookie(context, cookie.name) ?? '', cookie.value) ||
      matches(context.req.header('authorization') ?? '', `Bearer ${secret}`),
  };
}
