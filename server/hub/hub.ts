import { once } from 'node:events';
import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';

import type { Home } from '#server/config/home.ts';
import { listenForControl, onMessage, sendMessage } from '#server/control/socket.ts';
import { tryLock } from '#server/store/lock.ts';
import { isDeleted, openStore } from '#server/store/store.ts';
import { followTranscripts } from '#server/transcripts/follow.ts';
import { createAccess } from './access.ts';
import { createApi } from './api/api.ts';
import { createApp } from './app.ts';
import { buildId } from './assets.ts';
import { HUB, HubOrder, type HubStatus } from './control.ts';
import { listen } from './port.ts';
import { dashboardSettings } from './settings.ts';

const CHECK_STORE_MS = 2000;

/**
 * Resolves when the hub is told to stop, has been idle or has lost its store, or at once if another runs. The process
 * should then exit. `port` is that of the hub which this one replaces.
 */
export async function runHub({ home, port: formerPort }: { home: Home; port?: number }): Promise<void> {
  if (!tryLock(home, HUB)) return;
  const settings = dashboardSettings(home);
  const access = createAccess(home);
  const build = buildId();
  const store = openStore(home);
  const server = createServer(getRequestListener(createApp(access, createApi(store, build)).fetch));
  const port = await listen(server, home, formerPort ?? settings.port);

  const idle = setTimeout(() => server.close().closeAllConnections(), settings.idle_minutes * 60_000);
  // It would go on showing what is gone, and none of what is new. The next `open` starts a hub on the new store.
  setInterval(() => isDeleted(store) && server.close().closeAllConnections(), CHECK_STORE_MS).unref();
  server.on('request', () => idle.refresh());
  const control = await listenForControl(home, HUB, (socket) =>
    onMessage(socket, HubOrder, ({ type }) => {
      const link = type === 'link' ? `http://127.0.0.1:${port}/sign-in?ticket=${access.newTicket()}` : undefined;
      if (link) idle.refresh();
      sendMessage<HubStatus>(socket, { pid: process.pid, port, build, link });
      if (type === 'stop') server.close().closeAllConnections();
    }),
  );
  const follower = followTranscripts(store);
  await once(server, 'close');
  // Closing removes the socket's file, which by now may be a new hub's.
  if (!isDeleted(store)) control.close();
  await follower.stop();
  store.close();
}
