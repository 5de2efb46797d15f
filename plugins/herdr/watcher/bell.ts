import { once } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';

/** How hooks and events cut the watcher's wait short. Any number of rings before it listens count as one. */
export interface Bell {
  ring(): void;
  /** True if it was rung, false if `ms` passed first. */
  listen(ms: number): Promise<boolean>;
  close(): void;
}

/** Every connection to `path` rings it, and is told our process id. Only the holder of the watcher's lock may call this. */
export async function hangBell(path: string): Promise<Bell> {
  let isRung = false;
  let wake: (() => void) | undefined;

  function ring(): void {
    isRung = true;
    wake?.();
  }

  rmSync(path, { force: true });
  const server = createServer((caller) => {
    caller.on('error', () => caller.destroy()).end(String(process.pid));
    ring();
  }).listen(path);
  await once(server, 'listening');
  chmodSync(path, 0o600);

  return {
    ring,
    async listen(ms) {
      if (!isRung) {
        await new Promise<void>((resolve) => {
          const timer = setTimeout(resolve, ms);
          wake = () => resolve(clearTimeout(timer));
        });
      }
      const wasRung = isRung;
      isRung = false;
      return wasRung;
    },
    close: () => void server.close(),
  };
}
