import { oneLine } from '#server/model/format.ts';
import { clip, pad, widthOf } from './cells.ts';
import type { Terminal } from './output.ts';

export interface Column<Row> {
  title: string;
  /** Plain text: the table makes it safe to print. */
  cell: (row: Row) => string;
  align?: 'right';
  /** Prose, which may be cut short. Other columns are shown whole or not at all: "$41.20" cut to "$4" is wrong. */
  shrinks?: boolean;
  /** On a narrow terminal, columns that have this go, the lowest first. */
  dropOrder?: number;
  paint?: (row: Row) => ((text: string) => string) | undefined;
}

interface Measured<Row> extends Column<Row> {
  cells: string[];
  /** Of each cell. A column that is neither padded nor cut has none. */
  widths: number[];
  width: number;
}

const GAP = '  ';
const LEAST_PROSE_WIDTH = 16;
const MOST_CHARACTERS = 400;

function totalWidth(widths: number[]): number {
  return widths.reduce((sum, width) => sum + width + GAP.length, -GAP.length);
}

function dropToFit<Row>(columns: Measured<Row>[], room: number): Measured<Row>[] {
  const least = columns.map(({ width, shrinks }) => (shrinks ? Math.min(width, LEAST_PROSE_WIDTH) : width));
  const [first] = columns
    .filter(({ dropOrder }) => dropOrder !== undefined)
    .sort((a, b) => Number(a.dropOrder) - Number(b.dropOrder));
  return totalWidth(least) <= room || !first
    ? columns
    : dropToFit(
        columns.filter((column) => column !== first),
        room,
      );
}

function shrinkToFit<Row>(columns: Measured<Row>[], room: number): void {
  if (room === Number.POSITIVE_INFINITY) return;
  for (let excess = totalWidth(columns.map(({ width }) => width)) - room; excess > 0; excess--) {
    const [widest] = columns.filter(({ shrinks }) => shrinks).sort((a, b) => b.width - a.width);
    if (!widest || widest.width <= 1) return;
    widest.width--;
  }
}

function fitCells<Row>({ cells, widths, width, align }: Measured<Row>, isLast: boolean): string[] {
  return cells.map((cell, index) => {
    const spare = width - (widths[index] ?? 0);
    if (isLast && !align) return spare < 0 ? clip(cell, width) : cell;
    if (spare < 0) return pad(clip(cell, width), width, align);
    return align ? ' '.repeat(spare) + cell : cell + ' '.repeat(spare);
  });
}

/** A heading and one line a row, fitted to the terminal. */
export function renderTable<Row>(
  rows: readonly Row[],
  columns: readonly Column<Row>[],
  { width, chalk }: Terminal,
): string[] {
  const measured = columns.map((column) => {
    const cells = [column.title, ...rows.map((row) => oneLine(column.cell(row), MOST_CHARACTERS))];
    // In a pipe nothing follows the last column's prose or cuts it, and measuring prose is slow.
    if (width === Number.POSITIVE_INFINITY && column === columns.at(-1) && !column.align)
      return { ...column, cells, widths: [], width };
    const widths = cells.map(widthOf);
    return { ...column, cells, widths, width: widths.reduce((widest, each) => Math.max(widest, each)) };
  });
  const shown = dropToFit(measured, width);
  shrinkToFit(shown, width);

  const fitted = shown.map((column) =>
    fitCells(column, column === shown.at(-1)).map((text, index) => {
      const paint = index === 0 ? chalk.dim : column.paint?.(rows[index - 1] as Row);
      return paint ? paint(text) : text;
    }),
  );
  const line = (index: number): string =>
    fitted
      .map((cells) => cells[index])
      .join(GAP)
      .trimEnd();
  return Array.from({ length: rows.length + 1 }, (_, index) => line(index));
}
