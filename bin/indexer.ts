import { existsSync } from 'node:fs';
import { constants, setPriority } from 'node:os';
import { homeAt } from '#server/config/home.ts';
import { nameProcess } from '#server/config/process-name.ts';
import { indexPending } from '#server/search/index-pending.ts';
import { INDEXER_LOCK } from '#server/search/indexer.ts';
import { tryLock } from '#server/store/lock.ts';
import { openStore, storePath } from '#server/store/store.ts';

nameProcess('herdlens-indexer');
setPriority(constants.priority.PRIORITY_LOW);
const home = homeAt(String(process.argv[2]));
// A store that was deleted meanwhile must not be made again.
if (existsSync(storePath(home)) && tryLock(home, INDEXER_LOCK)) {
  const store = openStore(home);
  void indexPending(store).finally(store.close);
}
