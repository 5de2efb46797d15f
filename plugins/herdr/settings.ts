import * as z from 'zod';
import { configSection } from '../../server/config/config.ts';
import type { Home } from '../../server/config/home.ts';

const mode = z.enum(['all', 'blocked', 'signals', 'off']);

export type NotificationMode = z.output<typeof mode>;

export interface Settings {
  mode: NotificationMode;
  /** Whether Herdr's own agent list is put in attention order. It has one order for all plugins, so ours is opt-in. */
  isRanked: boolean;
}

export const DEFAULT_SETTINGS: Settings = { mode: 'all', isRanked: false };

export const sidebarSettings = configSection(
  'sidebar',
  z.strictObject({ attention_order: z.boolean().default(DEFAULT_SETTINGS.isRanked) }),
);
export const notificationSettings = configSection(
  'notifications',
  z.strictObject({ mode: mode.default(DEFAULT_SETTINGS.mode) }),
);

export function readSettings(home: Home): Settings {
  return { mode: notificationSettings(home).mode, isRanked: sidebarSettings(home).attention_order };
}
