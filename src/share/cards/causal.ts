// What the two cards of a run's causes have in common.

import { formatSpend, spendOf } from '#server/model/cost.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { formatDuration, plural } from '#server/model/format.ts';
import type { Run } from '#server/model/run.ts';
import type { Edge, GraphNode } from '../graph/edges.ts';
import { COLOURS, MARGIN, shape, text } from './svg.ts';

export interface Family {
  name: string;
  kinds: RegExp;
  colour: string;
}

const OTHER: Family = { name: 'other', kinds: /^/, colour: COLOURS.dim };

export const FAMILIES: Family[] = [
  { name: 'user', kinds: /^prompt/, colour: COLOURS.text },
  { name: 'model', kinds: /^model/, colour: COLOURS.blue },
  { name: 'tool', kinds: /^tool/, colour: COLOURS.violet },
  { name: 'shell', kinds: /^shell/, colour: COLOURS.teal },
  { name: 'mcp', kinds: /^mcp/, colour: COLOURS.teal },
  { name: 'files', kinds: /^fs/, colour: COLOURS.green },
  OTHER,
];

export function familyOf({ kind }: GraphNode): Family {
  return FAMILIES.find(({ kinds }) => kinds.test(kind)) ?? OTHER;
}

export function colourOf(node: GraphNode): string {
  return node.failed ? COLOURS.red : familyOf(node).colour;
}

export function edgeLine(d: string, kind: Edge['kind'], width = 2, opacity?: number): string {
  const attributes =
    kind === 'inferred' ? { stroke: COLOURS.amber, 'stroke-dasharray': '4 4' } : { stroke: COLOURS.dim };
  return shape('path', { d, fill: 'none', 'stroke-width': width, opacity, ...attributes });
}

export function legend(): string[] {
  const label = (x: number, words: string): string => text(MARGIN + x, 0, words, { size: 13, fill: COLOURS.dim });
  return [
    edgeLine(`M${MARGIN} 0h28`, 'recorded'),
    label(38, 'recorded: the run says so'),
    edgeLine(`M${MARGIN + 270} 0h28`, 'inferred'),
    label(308, 'inferred: a rule suggests it'),
    shape('circle', { cx: MARGIN + 570, cy: 0, r: 6, fill: COLOURS.red }),
    label(586, 'failed'),
  ];
}

export function aboutRun({ id, agent, totals, startedAt, endedAt, exitCode }: Run): string {
  const spend = spendOf(totals);
  return joinFacts(
    id,
    agent,
    totals.turns > 0 && plural(totals.turns, 'turn'),
    spend.costUsd !== null && formatSpend(spend),
    endedAt !== null && formatDuration(Math.max(0, endedAt - startedAt)),
    exitCode !== null && `exit ${exitCode}`,
  );
}
