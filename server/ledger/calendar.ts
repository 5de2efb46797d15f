import { HerdlensError } from '#server/model/error.ts';
import { DAY_MS } from '#server/model/time.ts';
import { ALL_TIME, type Range } from '#server/store/ledger.ts';

const WIDEST_OFFSET_MS = 15 * 3_600_000;

/** A wall time is what a zone's clocks show, as if it were UTC, so that `Date`'s UTC methods can do calendar sums. */
export interface Calendar {
  wallTime(at: number): number;
  /** The first instant at which the clocks show this time or a later one. */
  instant(wall: number): number;
}

export type Period = 'day' | 'week' | 'month';

function namedOffset(timeZone: string): (at: number) => number {
  try {
    const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
    return (at) => {
      const [, sign = '+', hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(at)) ?? [];
      return Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * 60_000;
    };
  } catch {
    throw new HerdlensError('bad-timezone', `"${timeZone}" is not a time zone. Use a name such as UTC or Asia/Tokyo.`);
  }
}

/** The user's own zone unless one is named. That one does without `Intl`, which is slow to start. */
export function calendarOf(timeZone: string | undefined): Calendar {
  const offsetAt =
    timeZone === undefined ? (at: number): number => new Date(at).getTimezoneOffset() * -60_000 : namedOffset(timeZone);
  const wallTime = (at: number): number => at + offsetAt(at);

  function instant(wall: number): number {
    // Around a change of the clocks, a wall time can come twice or never.
    const candidates = [wall - offsetAt(wall - WIDEST_OFFSET_MS), wall - offsetAt(wall + WIDEST_OFFSET_MS)];
    const [early, late] = [Math.min(...candidates), Math.max(...candidates)];
    return wallTime(early) >= wall ? early : late;
  }

  return { wallTime, instant };
}

/** The period that holds a wall time: its name, and the wall time at which the next one starts. Weeks start on Monday. */
export function periodOf(period: Period, wall: number): { key: string; end: number } {
  const date = new Date(wall);
  if (period === 'month') {
    return { key: date.toISOString().slice(0, 7), end: Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + 1) };
  }
  const start = wall - (wall % DAY_MS) - (period === 'week' ? ((date.getUTCDay() + 6) % 7) * DAY_MS : 0);
  return { key: new Date(start).toISOString().slice(0, 10), end: start + (period === 'week' ? 7 : 1) * DAY_MS };
}

const DATE = /^(\d{4})([-/]?)(\d\d)(?:\2(\d\d))?(?:[t ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(z|[+-]\d\d:?\d\d)?)?$/;

function dated(text: string, calendar: Calendar): Range | undefined {
  const [, year, , month, day, time, zone] = DATE.exec(text) ?? [];
  const date = `${year}-${month}-${day ?? '01'}`;
  const wall = Date.parse(`${date}T${time ?? '00:00'}Z`);
  // Date.parse takes 31 February for a day in March.
  if (Number.isNaN(wall) || !new Date(wall).toISOString().startsWith(date)) return undefined;
  const since = zone ? Date.parse(`${date}T${time}${zone.toUpperCase()}`) : calendar.instant(wall);
  if (Number.isNaN(since)) return undefined;
  return { since, until: time ? since : calendar.instant(periodOf(day ? 'day' : 'month', wall).end) };
}

function relative(text: string, calendar: Calendar, now: number): Range | undefined {
  const [, count, unit] = /^(\d{1,4})([hdw])$/.exec({ today: '1d', yesterday: '2d' }[text] ?? text) ?? [];
  if (unit === undefined) return undefined;
  const hoursAgo = now - Number(count) * 3_600_000;
  if (unit === 'h') return { since: hoursAgo, until: hoursAgo };
  const day = periodOf('day', calendar.wallTime(now)).end - Number(count) * (unit === 'w' ? 7 : 1) * DAY_MS;
  return { since: calendar.instant(day), until: calendar.instant(day + DAY_MS) };
}

/** The whole of the day or month that the text names, or the one instant. */
function spanOf(text: string, calendar: Calendar, now: number): Range {
  const plain = text.trim().toLowerCase();
  const span = dated(plain, calendar) ?? relative(plain, calendar, now);
  if (span) return span;
  const forms = '2026-03-14, 2026-03, 2026-03-14T09:30, today, yesterday, 12h, 7d or 4w';
  throw new HerdlensError('bad-date', `"${text}" is not a date. Write it like ${forms}.`);
}

/** Both ends count in full: `--since 2026-03 --until 2026-03` is all of March. */
export function rangeOf(given: { since?: string; until?: string }, calendar: Calendar, now: number): Range {
  const since = given.since === undefined ? ALL_TIME.since : Math.max(0, spanOf(given.since, calendar, now).since);
  const until = given.until === undefined ? ALL_TIME.until : spanOf(given.until, calendar, now).until;
  if (since < until) return { since, until };
  throw new HerdlensError(
    'bad-date',
    `The period ends (${given.until}) before it starts (${given.since ?? 1970}). Swap the two.`,
  );
}
