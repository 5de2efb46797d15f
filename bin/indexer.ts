import { existsSync } from 'node:fs';
import { constants, getPriority, setPriority } from 'node:os';
import { homeAt } from '#server/config/home.ts';
import { nameProcess } from '#server/config/process-name.ts';
import { indexPending } from '#server/search/index-pending.ts';
import { INDEXER_LOCK } from '#server/search/indexer.ts';
import { packRuns } from '#server/store/cleanup/pack-runs.ts';
import { tryLock } from '#server/store/lock.ts';
import { openStore, storePath } from '#server/store/store.ts';

nameProcess('herdlens-indexer');
// Not the lowest: on a busy machine it would then hold the store's lock for seconds, and recorders would wait.
setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
const home = homeAt(String(process.argv[2]));
// A store that was deleted meanwhile must not be made again.
if (existsSync(storePath(home)) && tryLock(home, INDEXER_LOCK)) {
  const store = openStore(home);
  void indexPending(store)
    .then(() => packRuns(store))
    .finally(store.close);
}
