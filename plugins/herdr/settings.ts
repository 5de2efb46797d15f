import * as z from 'zod';
import { configSection } from '../../server/config/config.ts';

export const sidebarSettings = configSection(
  'sidebar',
  z.strictObject({
    /** Herdr has one agent view for all plugins, so ours is opt-in. */
    attention_order: z.boolean().default(false),
  }),
);

const mode = z.enum(['all', 'blocked', 'signals', 'off']);

export type NotificationMode = z.output<typeof mode>;

export const notificationSettings = configSection('notifications', z.strictObject({ mode: mode.default('all') }));
