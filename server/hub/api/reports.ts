import { Hono } from 'hono';
import * as z from 'zod';
import { LAUNCHERS } from '#server/agents/registry.ts';
import { cacheLifetime } from '#server/insights/cache-miss.ts';
import { contextBreakdown } from '#server/insights/context.ts';
import { footprint } from '#server/insights/footprint.ts';
import { calendarOf, rangeOf } from '#server/ledger/calendar.ts';
import { quotaCards } from '#server/ledger/quota.ts';
import type { FleetReport, RunStatus } from '#server/model/api/overview.ts';
import type { Run } from '#server/model/run.ts';
import type { AgentStatus } from '#server/model/status.ts';
import { DAY_MS } from '#server/model/time.ts';
import type { Turn } from '#server/model/turn.ts';
import { indexPending } from '#server/search/index-pending.ts';
import { search } from '#server/search/search.ts';
import { fleet, statusOfRun } from '#server/signals/fleet.ts';
import { overview } from '#server/signals/overview.ts';
import type { Store } from '#server/store/store.ts';
import { recentTurns } from '#server/store/turns.ts';
import { waste } from '#server/waste/waste.ts';
import { cacheReporter, missFinder } from '../views/cache.ts';
import { fileReader, runCheckpoints } from '../views/files.ts';
import { spendReporter } from '../views/spend.ts';
import { comparableText, versionFinder } from '../views/system-prompts.ts';
import { checked, Days, Limit, Paging, requireRun, requireTurn, Show, slicePage } from './input.ts';

/** A page should not wait for a first import. A search that then runs out of time says so. */
const INDEXING_MS = 1000;

const Zoned = z.object({ timezone: z.string().optional() });
const SpendQuery = Zoned.extend({
  by: z.enum(['model', 'project', 'branch', 'agent']).default('model'),
  days: Days.default(30),
});
const SearchQuery = z.object({
  text: z.string(),
  project: z.string().optional(),
  agent: z.string().optional(),
  show: Show,
  limit: Limit,
});
const PromptPart = z.object({ of: z.enum(['system', 'tools']).default('system') });
const PromptQuery = Paging.extend(PromptPart.shape).extend({ days: Days.default(30) });

const CacheQuery = Zoned.extend({ days: Days.default(30), limit: Limit.unwrap().default(6) });
const FootprintQuery = z.object({ project: z.string().nullable().default(null), days: Days.optional() });
const WasteQuery = Zoned.extend({ days: Days.default(7), project: z.string().optional() });
const TURNS_FOR_LIFETIME = 20;

function fleetReport(store: Store, { timezone }: z.infer<typeof Zoned>): FleetReport {
  const now = Date.now();
  const { today, perHour, importing } = overview(
    store,
    now,
    rangeOf({ since: 'today' }, calendarOf(timezone), now).since,
  );
  return {
    agents: fleet(store).map((agent) => withCacheClock(store, agent)),
    today,
    perHour,
    importing,
    launchers: LAUNCHERS.map(({ id }) => id),
  };
}

function withCacheClock(store: Store, status: AgentStatus): RunStatus {
  const { runId } = status;
  const turns = runId === null ? [] : recentTurns(store, runId, 'main', TURNS_FOR_LIFETIME);
  const [last, lifetime] = [turns.at(-1), cacheLifetime(turns)];
  return { ...status, cacheColdAt: last && lifetime ? last.startedAt + lifetime : null };
}

/** What is asked across all runs or worked out from the record, by the functions that the command line uses too. */
export function reportRoutes(store: Store): Hono {
  const missesOf = missFinder(store);
  const spendOf = spendReporter(store);
  const cacheOf = cacheReporter(store, missesOf);
  const versionsOf = versionFinder(store);
  function ofTurn<Result>(id: string, work: (run: Run, turn: Turn) => Result): Result {
    const turn = requireTurn(store, id);
    return work(requireRun(store, turn.runId), turn);
  }

  return new Hono()
    .get('/spend', async ({ req, json }) => json(await spendOf(checked(SpendQuery, req.query()))))
    .get('/quota', ({ json }) => json({ cards: quotaCards(store) }))
    .get('/search', async ({ req, json }) => {
      const query = checked(SearchQuery, req.query());
      await indexPending(store, { signal: AbortSignal.timeout(INDEXING_MS) });
      return json(search(store, query));
    })
    .get('/prompts', async ({ req, json }) => {
      const { of, days, ...paging } = checked(PromptQuery, req.query());
      return json(slicePage(await versionsOf(of, Date.now() - days * DAY_MS), paging));
    })
    .get('/prompts/:turn', ({ req, json }) =>
      json({ text: comparableText(store, requireTurn(store, req.param('turn')), checked(PromptPart, req.query()).of) }),
    )
    .get('/fleet', ({ req, json }) => json(fleetReport(store, checked(Zoned, req.query()))))
    .get('/cache', async ({ req, json }) => json(await cacheOf(checked(CacheQuery, req.query()))))
    .get('/footprint', ({ req, json }) => json(footprint(store, checked(FootprintQuery, req.query()))))
    .get('/waste', async ({ req, json }) => {
      const { days, ...options } = checked(WasteQuery, req.query());
      return json(await waste(store, { since: `${days}d`, ...options }));
    })
    .get('/runs/:run/status', ({ req, json }) =>
      json(withCacheClock(store, statusOfRun(store, requireRun(store, req.param('run'))))),
    )
    .get('/runs/:run/checkpoints', ({ req, json }) => json(runCheckpoints(store, requireRun(store, req.param('run')))))
    .get('/turns/:turn/context', ({ req, json }) =>
      json(ofTurn(req.param('turn'), (run, { id }) => contextBreakdown(store, run, id))),
    )
    .get('/turns/:turn/cache', ({ req, json }) =>
      json({
        miss: ofTurn(req.param('turn'), (run, { id }) => missesOf(run).find(({ turnId }) => turnId === id) ?? null),
      }),
    )
    .get('/turns/:turn/files', async ({ req, json }) =>
      json(await ofTurn(req.param('turn'), (run, turn) => fileReader(store, run)(turn))),
    );
}
