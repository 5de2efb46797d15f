// Checks what `usage` was asked.
import { HerdlensError } from '#server/model/error.ts';
import { joinWords, oneLine } from '#server/model/format.ts';
import { GROUPINGS, type Grouping, type UsageBy } from '#server/model/ledger.ts';
import type { Range } from '#server/store/ledger.ts';
import type { Store } from '#server/store/store.ts';
import type { UsageFilter } from '#server/store/usage.ts';
import { type Calendar, calendarOf, type Period, rangeOf } from './calendar.ts';
import { findProject } from './scope.ts';

export interface UsageOptions<One extends Grouping = Grouping> {
  /** One grouping, or two such as `month,project`. Default: `day`. */
  by?: UsageBy<One>;
  /** A date, a month, a time, `today`, `yesterday`, or an age such as `7d`. */
  since?: string;
  until?: string;
  /** An IANA name; the user's own zone when absent. */
  timezone?: string;
  /** Only this project: its name, or any folder in it. */
  project?: string;
  /** Only what was done on a branch of this name. */
  branch?: string;
  agent?: string;
  /** Gives each row and the totals `byLogin`. */
  byLogin?: boolean;
  /** Where a relative `project` starts. */
  cwd?: string;
  now?: number;
}

export interface UsageQuery {
  by: Grouping[];
  range: Range;
  calendar: Calendar;
  filter: UsageFilter;
  byLogin: boolean;
}

export function isPeriod(grouping: Grouping): grouping is Period {
  return grouping === 'day' || grouping === 'week' || grouping === 'month';
}

export function groupingsIn(text: string): Grouping[] {
  const refuse = (reason: string): never => {
    throw new HerdlensError('usage', `Usage cannot be grouped by "${oneLine(text, 60)}". ${reason}`);
  };
  const by = text
    .split(',')
    .map((name) => GROUPINGS.find((one) => one === name.trim()) ?? refuse(`Choose ${joinWords(GROUPINGS, 'or')}.`));
  if (by.length > 2 || by[0] === by[1]) refuse('Name one grouping, or two different ones, such as month,project.');
  if (by.filter(isPeriod).length > 1) refuse('Only one of the two can be a day, week or month.');
  return by;
}

export function queryOf(store: Store, options: UsageOptions): UsageQuery {
  const { by = 'day', project, branch, agent, byLogin = false, cwd = '.', now = Date.now() } = options;
  const calendar = calendarOf(options.timezone);
  return {
    by: groupingsIn(by),
    range: rangeOf(options, calendar, now),
    calendar,
    filter: { project: project === undefined ? project : findProject(store, project, cwd), branch, agent },
    byLogin,
  };
}
