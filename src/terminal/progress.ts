import { formatBytes, formatPercent } from '#server/model/format.ts';
import { notice } from './output.ts';

interface ProgressBar {
  update(done: number, all: number): void;
  clear(): void;
}

const BAR_CELLS = 20;
const REDRAW_MS = 100;
const LOG_MS = 5000;
const CLEAR_LINE = '\r\x1b[K';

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
      const figures = `${formatPercent(share)} of ${formatAmount(all)}`;
      if (!isTTY) return notice(`${label}: ${figures}`);
      const bar = '█'.repeat(Math.round(share * BAR_CELLS)).padEnd(BAR_CELLS, '░');
      process.stderr.write(`${CLEAR_LINE}${label} ${bar} ${figures}`);
      isDrawn = true;
    },
    clear() {
      if (isDrawn) process.stderr.write(CLEAR_LINE);
      isDrawn = false;
    },
  };
}
