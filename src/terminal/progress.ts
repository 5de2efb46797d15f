import { formatBytes, formatPercent } from '#server/model/format.ts';
import { notice } from './output.ts';

interface ProgressBar {
  update(done: number, all: number): void;
  clear(): void;
}

const BAR_CELLS = 20;
const LEAST_CELLS = 5;
const REDRAW_MS = 100;
const LOG_MS = 5000;
const CLEAR_LINE = '\r\x1b[K';

/** It stops short of the last column, since a line that wraps cannot be drawn over. */
export function renderProgress(label: string, share: number, amount: string, width: number): string {
  const percent = formatPercent(share).padStart('100%'.length);
  const cells = Math.min(BAR_CELLS, width - 1 - `${label}  ${percent} of ${amount}`.length);
  const bar = '█'.repeat(Math.max(0, Math.round(share * cells))).padEnd(cells, '░');
  const longestFirst = [
    cells >= LEAST_CELLS && `${label} ${bar} ${percent} of ${amount}`,
    `${label} ${percent}`,
    percent,
  ];
  return longestFirst.find((line) => line && line.length < width) || '';
}

/** On stderr. Quick work shows nothing, and a pipe gets a plain line every few seconds. */
export function progressBar(label: string, formatAmount: (amount: number) => string = formatBytes): ProgressBar {
  const { isTTY } = process.stderr;
  let shownAt = Date.now();
  let isDrawn = false;
  return {
    update(done, all) {
      if (Date.now() - shownAt < (isTTY ? REDRAW_MS : LOG_MS)) return;
      shownAt = Date.now();
      const share = done / Math.max(1, all);
      if (!isTTY) return notice(`${label}: ${formatPercent(share)} of ${formatAmount(all)}`);
      process.stderr.write(CLEAR_LINE + renderProgress(label, share, formatAmount(all), process.stderr.columns || 80));
      isDrawn = true;
    },
    clear() {
      if (isDrawn) process.stderr.write(CLEAR_LINE);
      isDrawn = false;
    },
  };
}
