import type { MiddlewareHandler } from 'hono';
import { describeImport } from '#server/model/import-progress.ts';
import type { Store } from '#server/store/store.ts';
import { importProgress } from '#server/store/transcripts/unread.ts';

/** The answers that are whole once the usage is counted. */
const FROM_USAGE = /\/(spend|projects|runs)$/;
const FROM_TEXT = /\/(search|waste|recap|cache|footprint)$/;

/** A page cannot wait for a long import as a command does, so until that ends its reports say what they lack. */
export function markIncomplete(store: Store): MiddlewareHandler {
  return async (context, next) => {
    const { path } = context.req;
    const progress = FROM_USAGE.test(path) || FROM_TEXT.test(path) ? importProgress(store) : null;
    await next();
    if (!progress || !context.res.ok || (progress.lacks === 'text' && FROM_USAGE.test(path))) return;
    context.res = Response.json({ ...((await context.res.json()) as object), incomplete: describeImport(progress)[0] });
  };
}
