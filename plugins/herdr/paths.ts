import { homedir } from 'node:os';
import { join } from 'node:path';
import { PLUGIN_ID } from './protocol.ts';

export interface HerdrPaths {
  socket: string;
  configFile: string;
  /** Herdr's own state folder. */
  state: string;
  /** Ours within it, which all of a user's Herdr servers share. */
  pluginState: string;
}

/** Where Herdr keeps its files, by Herdr's own rules. They are the same on macOS. */
export function herdrPaths(env: NodeJS.ProcessEnv): HerdrPaths {
  const home = env.HOME || homedir();
  const config = join(env.XDG_CONFIG_HOME || join(home, '.config'), 'herdr');
  const state = join(env.XDG_STATE_HOME || join(home, '.local', 'state'), 'herdr');
  const name = env.HERDR_SESSION || 'default';
  const session = name === 'default' ? config : join(config, 'sessions', name);
  return {
    socket: env.HERDR_SOCKET_PATH || join(session, 'herdr.sock'),
    configFile: env.HERDR_CONFIG_PATH || join(config, 'config.toml'),
    state,
    pluginState: env.HERDR_PLUGIN_STATE_DIR || join(state, 'plugins', PLUGIN_ID),
  };
}

/** Herdr's name for a socket in file names: 64-bit FNV-1a of its path. */
export function socketHash(path: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(path)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16).padStart(16, '0');
}
