import { runWatcher } from '../plugins/herdr/watcher/main.ts';

const stop = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
void runWatcher(process.env, stop);
