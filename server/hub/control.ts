// An upgrade asks the old hub to stop, so every release must understand these messages.
import * as z from 'zod';

/** The name of the hub's lock and of its control socket. */
export const HUB = 'hub';

export const HubOrder = z.object({ type: z.enum(['status', 'link', 'stop']) });
export type HubOrder = z.infer<typeof HubOrder>;

/** `link` signs a browser in, once. */
export const HubStatus = z.object({ pid: z.int(), port: z.int(), build: z.string(), link: z.string().optional() });
export type HubStatus = z.infer<typeof HubStatus>;
