// A throwaway user for Herdr to run as: a home folder, and a PATH that has `herdr` and the usual tools but no node.
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { buildSync } from 'esbuild';
import type { Version } from './rules.ts';

const TOOLS = 'sh bash zsh fish env cat dirname mkdir mv rm sleep grep sed tail ps git id uname'.split(' ');

let cli: string;

export function createMachine(version: Version) {
  // Not the usual temporary folder: on macOS that alone nearly fills a socket's path.
  const home = realpathSync(mkdtempSync('/tmp/herdr-'));
  const bin = join(home, 'bin');
  mkdirSync(bin);
  for (const tool of TOOLS) {
    const found = process.env.PATH.split(':')
      .map((folder) => join(folder, tool))
      .find(existsSync);
    if (found) symlinkSync(found, join(bin, tool));
  }

  cli ??= buildSync({
    entryPoints: [resolve('test/support/herdr/cli.ts')],
    bundle: true,
    platform: 'node',
    write: false,
  }).outputFiles[0].text;
  writeFileSync(join(bin, 'herdr.cjs'), cli);
  const herdr = `#!/bin/sh\nFAKE_HERDR_VERSION=${version} exec '${process.execPath}' '${bin}/herdr.cjs' "$@"\n`;
  writeFileSync(join(bin, 'herdr'), herdr, { mode: 0o755 });

  const write = (path: string, text: string) => {
    mkdirSync(dirname(resolve(home, path)), { recursive: true });
    writeFileSync(resolve(home, path), text);
  };
  write('.bashrc', `export PATH="$PATH:${dirname(process.execPath)}"\n`);
  // On macOS, Herdr's shells are login shells.
  write('.profile', '. ~/.bashrc\n');
  return {
    home,
    version,
    bin,
    configFolder: join(home, '.config/herdr'),
    stateFolder: join(home, '.local/state/herdr'),
    env: { HOME: home, PATH: bin, SHELL: join(bin, 'bash'), LANG: 'C.UTF-8' },
    /** Writes a file, by a path from the home folder. */
    write,
    remove: () => rmSync(home, { recursive: true, force: true, maxRetries: 5 }),
  };
}

export type Machine = ReturnType<typeof createMachine>;
