// An open page can find a restarted hub only on the port that it had.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { type Home, privateDir } from '#server/config/home.ts';

const NEARBY_PORTS = 10;

/** Tries the next few ports before a random one. */
async function listenNear(server: Server, wanted: number): Promise<number> {
  for (let step = 0; ; step++) {
    const port = step < NEARBY_PORTS && wanted + step <= 65_535 ? wanted + step : 0;
    try {
      await once(server.listen(port, '127.0.0.1'), 'listening');
      return (server.address() as AddressInfo).port;
    } catch (error) {
      if (port === 0) throw error;
    }
  }
}

/** Where any port will do, it takes the last hub's. */
export async function listen(server: Server, home: Home, wanted: number): Promise<number> {
  const path = join(privateDir(home), 'hub.port');
  const last = Number(readFileSync(path, { encoding: 'utf8', flag: 'a+' })) || 0;
  const port = await listenNear(server, wanted || last);
  if (port !== last) writeFileSync(path, String(port));
  return port;
}
