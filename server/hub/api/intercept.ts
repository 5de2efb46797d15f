import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import * as z from 'zod';
import type { HeldRequests } from '#server/intercept/held-requests.ts';
import { HerdlensError } from '#server/model/error.ts';
import { formatBytes } from '#server/model/format.ts';
import { MAX_BODY_BYTES } from '#server/proxy/call.ts';
import type { Store } from '#server/store/store.ts';
import { dashboardSettings } from '../settings.ts';
import { checked, requireRun, wholeNumber } from './input.ts';

const Arming = z.object({ hold: z.enum(['all', 'prompts']).default('all') });

const withinLimit = bodyLimit({
  maxSize: MAX_BODY_BYTES,
  onError() {
    throw new HerdlensError(
      'too-large',
      `An edit may have up to ${formatBytes(MAX_BODY_BYTES)}. The request is still held.`,
    );
  },
});

export function interceptRoutes(store: Store, heldRequests: HeldRequests): Hono {
  return new Hono()
    .put('/runs/:run/intercept', async ({ req, json }) => {
      const { hold } = checked(Arming, req.query());
      const { id } = requireRun(store, req.param('run'));
      await heldRequests.arm(id, hold, dashboardSettings(store.home).hold_seconds * 1000);
      return json({});
    })
    .delete('/runs/:run/intercept', ({ req, json }) => {
      heldRequests.disarm(req.param('run'));
      return json({});
    })
    .get('/runs/:run/held/:id', ({ req, json }) =>
      json(heldRequests.held(req.param('run'), checked(wholeNumber, req.param('id')))),
    )
    .post('/runs/:run/held/:id/send', withinLimit, async ({ req, json }) => {
      const body = (await req.text()) || undefined;
      heldRequests.decide(req.param('run'), { type: 'send', id: checked(wholeNumber, req.param('id')), body });
      return json({});
    })
    .post('/runs/:run/held/:id/extend', ({ req, json }) => {
      heldRequests.extend(req.param('run'), checked(wholeNumber, req.param('id')));
      return json({});
    })
    .post('/runs/:run/held/:id/reject', ({ req, json }) => {
      heldRequests.decide(req.param('run'), { type: 'reject', id: checked(wholeNumber, req.param('id')) });
      return json({});
    });
}
