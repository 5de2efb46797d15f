import { runWatcher } from '../plugins/herdr/watcher/main.ts';

const stop = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
await runWatcher(process.env, stop);
