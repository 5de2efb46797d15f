import * as z from 'zod';
import { configSection } from '#server/config/config.ts';
import type { Home } from '#server/config/home.ts';

const mode = z.enum(['all', 'blocked', 'signals', 'off']);

export type NotificationMode = z.output<typeof mode>;

interface Settings {
  mode: NotificationMode;
  /** Whether Herdr's own agent list is put in attention order. It has one order for all plugins, so ours is opt-in. */
  isRanked: boolean;
}

export const sidebarSettings = configSection(
  'sidebar',
  z
    .strictObject({
      attention_order: z
        .boolean()
        .default(false)
        .describe("Sort Herdr's list of agents so that those that need you come first."),
    })
    .describe("Herdr's sidebar."),
);
export const notificationSettings = configSection(
  'notifications',
  z
    .strictObject({
      mode: mode
        .default('all')
        .describe(
          '`"all"` announces agents that are done, blocked or in trouble, `"blocked"` only blocked ones, `"signals"` only trouble, and `"off"` nothing.',
        ),
    })
    .describe("What herdlens announces through Herdr's toasts."),
);

export function readSettings(home: Home, onMistake: (message: string) => void): Settings {
  const [notifications, sidebar] = [notificationSettings.check(home), sidebarSettings.check(home)];
  for (const { message } of [...notifications.mistakes, ...sidebar.mistakes]) onMistake(message);
  return { mode: notifications.settings.mode, isRanked: sidebar.settings.attention_order };
}
