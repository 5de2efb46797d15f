// The settings in Herdr's own config that decide how we draw and launch.
import { existsSync, statSync } from 'node:fs';
import * as z from 'zod';
import { readToml } from '#server/config/toml.ts';
import type { HerdrPaths } from './paths.ts';
import { isAtLeast } from './protocol.ts';

const cells = z.number().int().positive();

/** `enabled` is the older way to ask for toasts in Herdr's window. */
const toast = z
  .object({ delivery: z.string().optional(), enabled: z.boolean().optional(), delay_seconds: z.number().default(1) })
  .transform(({ delivery, enabled, delay_seconds }) => ({
    delivery: delivery ?? (enabled ? 'herdr' : 'off'),
    delay_seconds,
  }))
  .prefault({});

const config = z.object({
  ui: z
    .object({
      sidebar_width: cells.default(26),
      sidebar_min_width: cells.default(18),
      sidebar_max_width: cells.default(36),
      toast,
    })
    .prefault({}),
  server: z.object({ headless_cols: cells.default(120), headless_rows: cells.default(40) }).prefault({}),
  terminal: z
    .object({
      default_shell: z.string().trim().default(''),
      shell_mode: z.enum(['auto', 'login', 'non_login']).default('auto'),
    })
    .prefault({}),
});

/** Like Herdr, falls back on the defaults when a file is missing or invalid. */
export function readOrDefault<T>(read: () => unknown, schema: z.ZodType<T>): T {
  try {
    return schema.parse(read());
  } catch {
    return schema.parse({});
  }
}

let latest: { stamp: string; settings: z.output<typeof config> } | undefined;

/** The watcher asks several times in each pass, so the file is parsed again only when it has changed. */
export function herdrSettings({ configFile }: HerdrPaths): z.output<typeof config> {
  const file = existsSync(configFile) ? statSync(configFile) : undefined;
  const stamp = `${configFile} ${file?.ino} ${file?.size} ${file?.ctimeMs}`;
  if (latest?.stamp !== stamp) latest = { stamp, settings: readOrDefault(() => readToml(configFile).data, config) };
  return latest.settings;
}

export interface Size {
  columns: number;
  rows: number;
}

/** The size of the screen that a server of this version draws while no client is attached. */
export function detachedSize(paths: HerdrPaths, version: string): Size {
  if (!isAtLeast(version, '0.8.2')) return { columns: 80, rows: 24 };
  const { server } = herdrSettings(paths);
  return { columns: server.headless_cols, rows: server.headless_rows };
}
