import { once } from 'node:events';
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';

/** Lets hooks and events cut the watcher's wait short. Several wakes before a wait count as one. */
export interface WakeSignal {
  wake(): void;
  /** Ends the wait too, for news that needs no new look at Herdr. */
  hurry(): void;
  /** True if it was woken. */
  wait(ms: number): Promise<boolean>;
  close(): void;
}

/**
 * Every connection to `path` wakes it, and is told our process id. So does SIGURG, which `bin/wake.sh` sends because a
 * shell cannot connect, and which harms no other program. Only the holder of the watcher's lock may call this.
 */
export async function openWakeSignal(path: string): Promise<WakeSignal> {
  let isWoken = false;
  let isHurried = false;
  let endWait: (() => void) | undefined;

  function hurry(): void {
    isHurried = true;
    endWait?.();
  }

  function wake(): void {
    isWoken = true;
    hurry();
  }

  rmSync(path, { force: true });
  const server = createServer((caller) => {
    caller.on('error', () => caller.destroy()).end(String(process.pid));
    wake();
  }).listen(path);
  await once(server, 'listening');
  chmodSync(path, 0o600);
  process.on('SIGURG', wake);
  const pidFile = path.replace(/\.sock$/, '.pid');
  try {
    writeFileSync(pidFile, `${process.pid}\n`, { mode: 0o600 });
  } catch {
    // On a full disk, hooks go the slower way, through the socket.
  }

  return {
    wake,
    hurry,
    async wait(ms) {
      if (!isHurried) {
        await new Promise<void>((resolve) => {
          const timer = setTimeout(resolve, ms);
          endWait = () => resolve(clearTimeout(timer));
        });
      }
      const wasWoken = isWoken;
      isWoken = false;
      isHurried = false;
      return wasWoken;
    },
    close() {
      rmSync(pidFile, { force: true });
      server.close();
    },
  };
}
