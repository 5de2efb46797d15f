import * as z from 'zod';
import { configSection } from '#server/config/config.ts';
import { LONGEST_HOLD_SECONDS } from '#server/model/api/intercept.ts';

export const dashboardSettings = configSection(
  'dashboard',
  z
    .strictObject({
      port: z
        .int()
        .min(0)
        .max(65_535)
        .default(7433)
        .describe('The port that the hub listens on. With 0, it takes any free one.'),
      idle_minutes: z.number().positive().max(10_080).default(30).describe('The hub ends after this long without use.'),
      hold_seconds: z
        .int()
        .min(1)
        .max(LONGEST_HOLD_SECONDS)
        .default(120)
        .describe('How long an intercepted request is held before it goes on unchanged. The most is 280.'),
    })
    .describe("The dashboard's server, which is called the hub."),
);
