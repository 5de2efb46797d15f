import { Hono } from 'hono';
import { createHeldRequests } from '#server/intercept/held-requests.ts';
import type { HubState } from '#server/model/api/intercept.ts';
import { recoverRuns } from '#server/store/recover.ts';
import { dataVersion, ownChanges, type Store } from '#server/store/store.ts';
import { catchUpOnRun } from '#server/transcripts/catch-up.ts';
import { markIncomplete } from './incomplete.ts';
import { interceptRoutes } from './intercept.ts';
import { recapRoutes } from './recap.ts';
import { reportRoutes } from './reports.ts';
import { runRoutes } from './runs.ts';

const SETTLE_MS = 2000;

export function createApi(store: Store, build: string): Hono {
  const heldRequests = createHeldRequests(store.home);
  let settledAt = 0;

  function hubState(): HubState {
    // The data version misses this connection's own writes, and starts again with each hub.
    const version = [process.pid, dataVersion(store), ownChanges(store)].join('.');
    return { build, version, armed: heldRequests.armed() };
  }

  return new Hono()
    .use((_context, next) => {
      if (Date.now() - settledAt > SETTLE_MS) {
        settledAt = Date.now();
        recoverRuns(store);
      }
      return next();
    })
    .use(markIncomplete(store))
    .use('/runs/:run/*', async ({ req }, next) => {
      await catchUpOnRun(store, req.param('run'));
      await next();
    })
    .get('/pulse', ({ json }) => json(hubState()))
    .route('/', runRoutes(store))
    .route('/', recapRoutes(store))

    .route('/', reportRoutes(store))

    .route('/', interceptRoutes(store, heldRequests));
}
