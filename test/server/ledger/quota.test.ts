import { expect, test } from 'vitest';
import { quotaIn } from '#server/agents/identify.ts';
import { quotaCards } from '#server/ledger/quota.ts';
import { formatQuotaWindow } from '#server/model/ledger.ts';
import { putQuota } from '#server/store/quota.ts';
import { scratchStore } from '#test/support/scratch.ts';

const NOW = Date.parse('2026-03-02T12:00Z');
const minutes = (count) => (count === null ? null : NOW + count * 60_000);

function read(store, at, used, reset, account = 'default') {
  const windows = [{ minutes: 300, used, resetsAt: minutes(reset) }];
  putQuota(store, { agent: 'claude', account, at: minutes(at), source: 'wire', plan: null, unlimited: false, windows });
}

test.each([
  [
    'a steady rate',
    [
      [-30, 0.4, 120],
      [0, 0.6, 120],
    ],
    60,
  ],
  [
    'no reset time',
    [
      [-30, 0.4, null],
      [0, 0.6, null],
    ],
    60,
  ],
  [
    'only the last hour',
    [
      [-150, 0, 120],
      [-30, 0.4, 120],
      [0, 0.6, 120],
    ],
    60,
  ],
  [
    'only this window',
    [
      [-50, 0.9, -40],
      [-30, 0.4, 260],
      [0, 0.6, 260],
    ],
    60,
  ],
  [
    'a reset that comes first',
    [
      [-30, 0.4, 50],
      [0, 0.6, 50],
    ],
    null,
  ],
  ['one reading', [[0, 0.6, 120]], null],
  ['one reading, far ahead of its window', [[0, 0.75, 240]], 20],
  ['one low reading, early in its window', [[0, 0.1, 290]], null],
  [
    'readings a minute apart',
    [
      [-1, 0.59, 120],
      [0, 0.6, 120],
    ],
    null,
  ],
  [
    'no growth',
    [
      [-30, 0.6, 120],
      [0, 0.6, 120],
    ],
    null,
  ],
  [
    'work that stopped long ago',
    [
      [-120, 0.1, 170],
      [-90, 0.2, 170],
    ],
    null,
  ],
])('the forecast, given %s', (_, readings, fullIn) => {
  const store = scratchStore();
  for (const reading of readings) read(store, ...reading);
  expect(quotaCards(store, NOW)[0].windows).toMatchObject([{ fullAt: minutes(fullIn), hasReset: false }]);
});

test('each account has a card with its newest reading, and an agent with none says why', () => {
  const store = scratchStore();
  read(store, -10, 0.2, 60, 'work');
  read(store, -20, 0.1, 60, 'work');
  read(store, -400, 0.9, -100);

  expect(quotaCards(store, NOW)).toMatchObject([
    { agent: 'claude', account: 'default', windows: [{ hasReset: true }] },
    { agent: 'claude', account: 'work', readAt: minutes(-10), windows: [{ used: 0.2 }], unavailable: null },
    { agent: 'codex', windows: [], unavailable: expect.stringContaining('ChatGPT login') },
    { agent: 'grok', windows: [], unavailable: expect.stringContaining('weekly pool') },
  ]);
});

test("a model's own week and the overage limit stay beside the plan's windows until they reset", () => {
  const store = scratchStore();
  function namesAfter(at, shares) {
    const headers = Object.entries(shares).flatMap(([name, used]) => [
      [`anthropic-ratelimit-unified-${name}-utilization`, String(used)],
      [`anthropic-ratelimit-unified-${name}-reset`, String(minutes(60) / 1000)],
    ]);
    putQuota(store, { agent: 'claude', account: 'default', at: minutes(at), source: 'wire', ...quotaIn([], headers) });
    return quotaCards(store, minutes(at))[0].windows.map((window) => `${formatQuotaWindow(window)} ${window.used}`);
  }

  expect(namesAfter(0, { '7d': 0.35, '7d_oi': 1, overage: 0.5 })).toEqual(['week 0.35', 'model week 1', 'overage 0.5']);
  expect(namesAfter(1, { '7d': 0.36 })).toEqual(['week 0.36', 'model week 1', 'overage 0.5']);
  expect(namesAfter(61, { '7d': 0 })).toEqual(['week 0']);
});
