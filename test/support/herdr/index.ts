import { expect, onTestFinished, vi } from 'vitest';
import { type FakeHerdr, type ServerOptions, serveHerdr } from './fake.ts';
import { createMachine, type Machine } from './machine.ts';
import type { Version } from './rules.ts';

export type { FakeHerdr, Machine };

/** A home folder with the fake `herdr` executable on its PATH and no server running. It lasts until the test ends. */
export function herdrMachine(version: Version = '0.8.2'): Machine {
  const machine = createMachine(version);
  // A process that is still exiting may write one more file.
  onTestFinished(() => vi.waitFor(machine.remove, 15_000));
  return machine;
}

/** A running fake Herdr, with no pane yet. Any violation of Herdr's contract fails the test. */
export async function startHerdr({
  version,
  machine = herdrMachine(version),
  ...options
}: ServerOptions & { version?: Version; machine?: Machine } = {}): Promise<FakeHerdr> {
  const herdr = await serveHerdr(machine, options);
  onTestFinished(async () => {
    await herdr.stop();
    expect(herdr.violations).toEqual([]);
  });
  return herdr;
}
