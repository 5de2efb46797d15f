// The words of a usage report, for the terminal and for Markdown alike.
import { basename } from 'node:path';
import type { Spend } from '#server/model/cost.ts';
import { joinWords, oneLine } from '#server/model/format.ts';
import { type Grouping, UNCOMMITTED, type UsageReport, type UsageRow } from '#server/model/ledger.ts';
import { promptName } from '#server/model/prompt.ts';

const SHORT_COMMIT_ID = 8;

export function groupingsOf({ by }: UsageReport): Grouping[] {
  return by.split(',') as Grouping[];
}

export function keysOf({ key, keys }: UsageRow): string[] {
  return keys ?? [key];
}

/** How rows are named under one of the report's groupings. A project is its folder's name, unless two have the same one. */
export function namer(report: UsageReport, grouping: Grouping): (row: UsageRow) => string {
  const index = groupingsOf(report).indexOf(grouping);
  const keyOf = (row: UsageRow): string => keysOf(row)[index] ?? '';
  const folders = grouping === 'project' ? [...new Set(report.rows.map(keyOf))] : [];
  const areNamesUnique = new Set(folders.map((folder) => basename(folder))).size === folders.length;
  return (row) => {
    const key = keyOf(row);
    switch (grouping) {
      case 'project':
        return (areNamesUnique ? basename(key) : key) || '(unknown)';
      case 'branch':
        return key || '(no branch)';
      case 'commit':
        return `${key === UNCOMMITTED ? key : key.slice(0, SHORT_COMMIT_ID)}${row.inferred ? '?' : ''}`;
      case 'prompt':
        return row.prompt?.n ? `${row.prompt.runId} ${promptName(row.prompt.n)}` : key;
      default:
        return key || '(unknown)';
    }
  };
}

/** The words that say most about a row, for the groupings that have any. The narrowest comes first. */
const DESCRIPTIONS: { of: Grouping; title: string; cell: (row: UsageRow) => string }[] = [
  { of: 'prompt', title: 'Text', cell: ({ prompt }) => prompt?.text ?? '(before any prompt)' },
  { of: 'commit', title: 'Subject', cell: ({ commit }) => commit?.subject ?? '' },
  { of: 'session', title: 'Title', cell: ({ session }) => session?.title ?? '' },
];

export function descriptionIn(report: UsageReport): (typeof DESCRIPTIONS)[number] | undefined {
  return DESCRIPTIONS.find(({ of }) => groupingsOf(report).includes(of));
}

export function hasEstimates({ totals, rows }: UsageReport): boolean {
  const isEstimate = ({ confidence }: Spend): boolean => confidence === 'estimated';
  return [totals, ...rows].some(
    (row) => isEstimate(row) || (row.byLogin && Object.values(row.byLogin).some(isEstimate)),
  );
}

export function commitNotes({ rows, unreadProjects = [] }: UsageReport): (string | false)[] {
  const unread = unreadProjects.map((project) => oneLine(basename(project)));
  return [
    rows.some(({ inferred }) => inferred) && '? is inferred: no snapshot shows what some of its prompts changed.',
    unread.length > 0 && `The commits of ${joinWords(unread, 'and')} could not be read, so that cost is uncommitted.`,
  ];
}
