import { wakeWatcher } from '../plugins/herdr/wake.ts';

await wakeWatcher(process.env);
