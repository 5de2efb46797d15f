import type { AgentStatus } from '#server/model/status.ts';
import type { WatcherAnswer } from '#server/signals/ask-watcher.ts';
import { LIVE_TEXT } from '#server/transcripts/catch-up.ts';
import { followTranscripts } from '#server/transcripts/follow.ts';
import { missionControl } from '#src/tui/mission-control/run.ts';
import { onCaughtUpStore } from '../../caught-up.ts';

/** Mission Control, on a store that keeps up with the transcripts while it is open. */
export async function showTop(fromWatcher: WatcherAnswer<AgentStatus[]>): Promise<void> {
  await onCaughtUpStore(async (store) => {
    const follower = followTranscripts(store);
    await missionControl(store, {}, fromWatcher).finally(follower.stop);
    return {};
  }, LIVE_TEXT);
}
