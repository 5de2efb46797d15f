import { Chalk } from 'chalk';
import { expect, test } from 'vitest';
import { detailOf } from '#server/signals/detail.ts';
import { fleet } from '#server/signals/fleet.ts';
import { renderDetail } from '#src/tui/mission-control/detail.ts';
import { holdLock, paneOf, recorded } from '#test/server/signals/panes.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';

test("the detail of a resumed session says which part of the cost is this run's", () => {
  const store = scratchStore();
  const turn = { sessionId: 'cart' };
  function detail(run) {
    const [agent] = fleet(store, { panes: [paneOf('shop', recorded(run))] });
    const frame = { width: 160, height: 20, chalk: new Chalk({ level: 0 }) };
    return renderDetail(agent, detailOf(store, agent, Date.now()), Date.now(), frame).join('\n');
  }
  const first = seedRun(store, { startedAt: Date.now() - 60_000 });
  first.turn(turn);
  first.turn(turn);
  expect(detail(first)).not.toContain('Resumed');
  first.end();

  const resumed = seedRun(store, { startedAt: Date.now() - 10_000 });
  holdLock(store.home, resumed.id);
  resumed.turn(turn);
  expect(detail(resumed)).toMatch(
    /whole session's\. `list` and `recap` count only this run: \$0\.01\..*\$0\.03 in 3 turns/s,
  );
});
