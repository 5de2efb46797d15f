// Tokens and cost in groups, read from the coarsest totals that can tell the groups apart.
import type { Totals } from '#server/model/cost.ts';
import type { Login, Run } from '#server/model/run.ts';
import type { Lane } from '#server/model/turn.ts';
import { ALL_TIME, boundsOf, type Range, SLOT_ROWS, turnRows } from './ledger.ts';
import { BRANCH, BRANCH_OF_TURN, checkoutsOf, EARLIER_BRANCHES, PROJECT } from './projects.ts';
import { selectRuns } from './runs.ts';
import type { Store } from './store.ts';

export interface UsageFilter {
  project?: string;
  branch?: string;
  agent?: string;
}

interface Columns extends Required<UsageFilter> {
  model: string;
  account: string;
  login: Login | 'unknown';
  /** The run's id, for turns that name no session. */
  session: string;
  runId: string;
  title: string | null;
  runStartedAt: number;
  seq: number;
  lane: Lane['kind'];
  startedAt: number;
}

export type Column = keyof Columns;

export type UsageGroup<Known extends Column = never> = Totals & Partial<Columns> & Pick<Columns, Known>;

type Expressions = Partial<Record<Column, string>>;

const OF_SLOT: Expressions = { project: PROJECT, agent: 'agent', model: 'model' };

const OF_RUN: Expressions = {
  project: PROJECT,
  agent: 'agent',
  account: 'account',
  login: "coalesce(login, 'unknown')",
  branch: `coalesce(earlier_branch, ${BRANCH}, '')`,
  session: "coalesce(nullif(run_totals.session_id, ''), runs.id)",
  runId: 'runs.id',
  title: 'title',
  runStartedAt: 'runs.started_at',
};

const OF_TURN: Expressions = {
  ...OF_RUN,
  model: "coalesce(model, '')",
  branch: `coalesce(${BRANCH_OF_TURN}, '')`,
  session: "coalesce(nullif(turns.session_id, ''), runs.id)",
  seq: 'seq',
  lane: 'lane',
  startedAt: 'turns.started_at',
};

const COUNTS = `turns input output reasoning cache_read cache_write_5m cache_write_1h nano_usd
  estimated_turns estimated_nano_usd unpriced_turns`.split(/\s+/);

/** The sum of each of `COUNTS`, and then the group's columns. */
type GroupRow = [number, number, number, number, number, number, number, number, number, number, number, ...unknown[]];

function toGroup(row: GroupRow, columns: readonly Column[]): UsageGroup {
  const group: Totals & Partial<Record<Column, unknown>> = {
    turns: row[0],
    input: row[1],
    output: row[2],
    reasoning: row[3],
    cacheRead: row[4],
    cacheWrite5m: row[5],
    cacheWrite1h: row[6],
    usd: row[7] / 1e9,
    estimatedTurns: row[8],
    estimatedUsd: row[9] / 1e9,
    unpricedTurns: row[10],
  };
  columns.forEach((name, index) => {
    group[name] = row[COUNTS.length + index];
  });
  return group as UsageGroup;
}

/** Through a run's sessions, since only a session's turns are indexed by time. */
const TURNS_ON_EARLIER_BRANCHES = turnRows(
  "run_id, coalesce(turns.session_id, '') AS session_id, name",
  'since',
  'until',
  `(SELECT earlier.*, nullif(session_id, '') AS session
      FROM ${EARLIER_BRANCHES} earlier CROSS JOIN run_totals ON run_id = run)
    CROSS JOIN turns ON turns.session_id IS session AND +run_id = run`,
);

/** As `run_totals`. What was spent on an earlier branch is taken from the run's last, so most turns are never read. */
const RUN_TOTALS_BY_BRANCH = `(WITH moved AS (SELECT name, run_id, session_id, ${COUNTS.map((name) => `sum(${name}) AS ${name}`)}
      FROM (${TURNS_ON_EARLIER_BRANCHES}) GROUP BY 1, 2, 3)
  SELECT NULL AS earlier_branch, run_id, session_id, ${COUNTS} FROM run_totals
  UNION ALL SELECT * FROM moved
  UNION ALL SELECT NULL, run_id, session_id, ${COUNTS.map((name) => `-${name}`)} FROM moved)`;

/** A query for rows of totals that have these columns, and its parameters. */
function rowsWith(columns: readonly Column[], range: Range): [sql: string, parameters: Record<string, number>] {
  const areIn = (expressions: Expressions): boolean => columns.every((name) => name in expressions);
  const listOf = (expressions: Expressions): string[] => columns.map((name) => `${expressions[name]} AS ${name}`);
  if (areIn(OF_SLOT)) return [`SELECT ${[...listOf(OF_SLOT), COUNTS]} FROM ${SLOT_ROWS}`, boundsOf(range)];

  const isAllTime = range.since === ALL_TIME.since && range.until === ALL_TIME.until;
  if (!isAllTime || !areIn(OF_RUN)) return [turnRows(listOf(OF_TURN).join(), ':since', ':until'), { ...range }];

  const totals = columns.includes('branch') ? RUN_TOTALS_BY_BRANCH : 'run_totals';
  const rows = `${totals} AS run_totals CROSS JOIN runs ON runs.id = run_id WHERE kind != 'trace' AND turns != 0`;
  return [`SELECT ${[...listOf(OF_RUN), COUNTS]} FROM ${rows}`, {}];
}

/** In any worktree of a project, or as a fork of a run there. */
export function runsActiveSince(store: Store, project: string, at: number): Run[] {
  const clause = `WHERE project IN ${checkoutsOf('?1')} AND last_active_at >= ?2 AND kind NOT IN ('replay', 'trace')`;
  return selectRuns(store, clause, project, at);
}

/** A session comes with the `runId`, `agent`, `project` and `title` of its newest run. In no order. */
export function totalsBy<By extends Column>(
  store: Store,
  by: readonly By[],
  range: Range,
  filter: UsageFilter = {},
): UsageGroup<By>[] {
  const filters = Object.entries(filter).filter(([, value]) => value !== undefined) as [Column, string][];
  const isBySession = by.some((name) => name === 'session');
  const shown = new Set<Column>([...by, ...(isBySession ? (['runId', 'agent', 'project', 'title'] as const) : [])]);
  const read = new Set([...shown, ...filters.map(([name]) => name)]);
  if (isBySession) read.add('runStartedAt');
  const [rows, parameters] = rowsWith([...read], range);
  // With max() in the list, SQLite takes the bare columns from the newest run.
  const list = [...COUNTS.map((name) => `total(${name})`), ...shown, ...(isBySession ? ['max(runStartedAt)'] : [])];
  const sql = `SELECT json_array(${list}) FROM (${rows})
    WHERE ${['1', ...filters.map(([name]) => `${name} = :${name}`)].join(' AND ')}
    GROUP BY ${by.join() || 'NULL'} HAVING total(turns) > 0`;
  const names = [...shown];
  return store
    .parsed<GroupRow>(sql, { ...parameters, ...Object.fromEntries(filters) })
    .map((row) => toGroup(row, names) as UsageGroup<By>);
}
