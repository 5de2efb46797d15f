import type { MiddlewareHandler } from 'hono';
import type { Store } from '#server/store/store.ts';
import { importShortfall } from '#server/store/transcripts/unread.ts';

/** The answers that are whole once the usage is counted. */
const FROM_USAGE = /\/(spend|projects|runs|quota)$/;
const FROM_TEXT = /\/(search|waste|recap|cache|footprint)$/;

/** A page cannot wait for a long import as a command does, so until that ends its reports say what they lack. */
export function markIncomplete(store: Store): MiddlewareHandler {
  return async (context, next) => {
    const { path } = context.req;
    const needs = FROM_USAGE.test(path) ? 'usage' : FROM_TEXT.test(path) && 'text';
    const incomplete = needs && importShortfall(store, needs);
    await next();
    if (incomplete && context.res.ok)
      context.res = Response.json({ ...((await context.res.json()) as object), incomplete });
  };
}
