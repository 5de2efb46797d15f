export type Band = 'ok' | 'warn' | 'high';

const NO_SAMPLE = '░';

/** The scale is absolute, so the same height means the same fullness in every pane. */
const LEVELS: readonly [upTo: number, cell: string][] = [
  [0, '▁'],
  [0.25, '▂'],
  [0.45, '▃'],
  [0.6, '▅'],
  [0.85, '▆'],
];

/** Exactly `cells` wide, with the newest share in the last cell. */
export function sparkline(shares: readonly (number | null)[], cells: number): string {
  return shares
    .slice(Math.max(0, shares.length - cells))
    .map((share) => (share === null ? NO_SAMPLE : (LEVELS.find(([upTo]) => share <= upTo)?.[1] ?? '█')))
    .join('')
    .padStart(cells, NO_SAMPLE);
}

export function bandOf(share: number): Band {
  if (share <= 0.4) return 'ok';
  return share <= 0.8 ? 'warn' : 'high';
}
