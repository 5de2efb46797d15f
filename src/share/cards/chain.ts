import { plural } from '#server/model/format.ts';
import type { Run } from '#server/model/run.ts';
import { wrap } from '#src/terminal/layout.ts';
import type { Hop } from '../graph/chain.ts';
import type { GraphNode } from '../graph/edges.ts';
import { aboutRun, colourOf, edgeLine, legend } from './causal.ts';
import { type Card, COLOURS, frame, MARGIN, panel, RIGHT, shape, text, textWidth } from './svg.ts';

const MOST_ROWS = 10;
const MOST_LINES = 3;
const LINE = 22;
const GAP = 30;
const X = { seq: MARGIN + 46, rail: MARGIN + 70, label: MARGIN + 92, words: MARGIN + 290 };
const CELLS = Math.floor((RIGHT - X.words) / textWidth('x'));

interface Row extends Hop {
  lines: string[];
  /** It has words that the card does not show. */
  isLeftOut: boolean;
  /** How many steps are left out between the row before and this one. */
  skipped: number;
  y: number;
}

function titleOf(chain: readonly Hop[]): string {
  const [cause, subject] = [chain.at(-2)?.node, chain.at(-1)?.node];
  // The shell's own line may be the agent's wrapper around the command.
  const asked = chain
    .slice(-3)
    .findLast(({ node }) => node.kind === 'tool.call' && cause?.detail.includes(node.detail));
  const command = asked?.node.detail || (cause && /^(tool\.call|shell\.exec)$/.test(cause.kind) && cause.detail);
  if (subject?.failed && command && /^(shell|tool)\.result$/.test(subject.kind))
    return `What led to a failure of ${command}`;
  if (subject?.kind === 'fs.change') return `What led to a change of ${subject.detail.split(' · ')[0]}`;
  return `What led to ${subject?.kind} ${subject?.seq}`;
}

/** Model calls, and the results of tools that worked, lie between any two steps and tell a reader nothing. */
function isTelling({ node }: Hop, index: number, chain: readonly Hop[]): boolean {
  return node.failed || index === chain.length - 1 || !/^(model\.|tool\.result)/.test(node.kind);
}

function labelOf({ kind, label, failed }: GraphNode): string {
  if (kind === 'prompt') return 'The user asked';
  if (kind === 'tool.result') return failed ? 'It failed' : 'It worked';
  if (kind === 'model.response') return failed ? 'The model failed' : 'The model answered';
  if (kind === 'shell.exec') return 'The shell ran';
  return kind === 'fs.change' ? `File ${label}` : label;
}

/** A tool's output is drawn only where it is an error. */
function linesOf({ kind, detail, failed }: GraphNode): string[] {
  const lines = wrap(kind === 'tool.result' && !failed ? '' : detail, CELLS);
  return [...lines.slice(0, MOST_LINES - 1), lines.slice(MOST_LINES - 1).join(' ')].filter(Boolean);
}

/** What the user typed, or what a tool that failed gave back. */
function isContent({ kind, failed }: GraphNode): boolean {
  return kind === 'prompt' || (kind === 'tool.result' && Boolean(failed));
}

function heightOf({ lines }: Row): number {
  return (Math.max(1, lines.length) - 1) * LINE;
}

/** The first step, which is usually the prompt, and the last ones. */
function rowsOf(chain: readonly Hop[], showsContent: boolean): Row[] {
  const steps = chain.filter(isTelling);
  const left = Math.max(0, steps.length - MOST_ROWS);
  const rows: Row[] = [];
  for (const hop of steps.toSpliced(1, left)) {
    const [before, skipped] = [rows.at(-1), rows.length === 1 ? left : 0];
    const y = before ? before.y + heightOf(before) + LINE + GAP + (skipped > 0 ? LINE : 0) : 18;
    const isLeftOut = !showsContent && isContent(hop.node);
    rows.push({ ...hop, lines: isLeftOut ? [] : linesOf(hop.node), isLeftOut, skipped, y });
  }
  return rows;
}

function drawEdge({ edge, skipped, y }: Row, before: Row | undefined): string[] {
  if (!edge || !before) return [];
  const middle = (before.y + heightOf(before) + y) / 2;
  const line = edgeLine(`M${X.rail} ${before.y + 10}V${y - 10}`, edge.kind);
  if (skipped > 0) return [line, text(X.label, middle, `… ${plural(skipped, 'more step')}`, { fill: COLOURS.dim })];
  const guess = text(X.label, middle - 1, edge.rule, { size: 11, fill: COLOURS.amber });
  return edge.kind === 'inferred' ? [line, guess] : [line];
}

function drawRow({ node, lines, isLeftOut, y }: Row): string[] {
  return [
    text(X.seq, y, String(node.seq), { size: 13, fill: COLOURS.dim, anchor: 'end' }),
    shape('circle', { cx: X.rail, cy: y, r: 6.5, fill: colourOf(node) }),
    text(X.label, y, labelOf(node), { bold: true, fill: colourOf(node), room: X.words - X.label - 12 }),
    ...(isLeftOut ? [text(X.words, y, 'left out', { fill: COLOURS.dim })] : []),
    ...lines.map((line, index) => text(X.words, y + index * LINE, line)),
  ];
}

/**
 * What was asked, what the agent did and what came of it, from the top down. Each step adds one row.
 * A card is made to be posted, so unless the user asks it has neither what they typed nor what a tool gave back.
 */
export function chainCard(run: Run, chain: readonly Hop[], showsContent = false): Card {
  const rows = rowsOf(chain, showsContent);
  const last = rows.at(-1);

  function draw(step = rows.length): string {
    const shown = rows.slice(0, step);
    const newest = shown.at(-1);
    return frame({
      title: titleOf(chain),
      subtitle: aboutRun(run),
      body: [
        ...(newest ? [panel(newest.y - 17, heightOf(newest) + 34, colourOf(newest.node), 0.14)] : []),
        ...shown.flatMap((row, index) => [...drawEdge(row, rows[index - 1]), ...drawRow(row)]),
      ],
      bodyHeight: (last ? last.y + heightOf(last) : 0) + 30,
      legend: legend(),
      command: `herdlens graph ${run.id} --to ${last?.node.seq}`,
    });
  }
  return { steps: rows.length, draw };
}
