import type { AgentStatus } from '#server/model/status.ts';
import { clip, pad, widthOf } from '#src/terminal/cells.ts';
import type { Key } from '#src/terminal/input.ts';
import type { Frame } from '#src/terminal/screen.ts';
import { type MissionControlState, selectedAgent } from './state.ts';

export interface KeyHelp {
  key: string;
  /** Its word in the footer, if it has a place there. */
  hint?: string;
  help: string;
  /** The footer offers it only for an agent that this holds of. */
  suits?(agent: AgentStatus): boolean;
}

const SEPARATOR = ' · ';

const MOVE_KEYS: KeyHelp = { key: '↑ ↓ j k', help: 'Select an agent (also PgUp, PgDn, Home, End)' };
const VIEW_KEYS: KeyHelp[] = [
  { key: '/', hint: 'search', help: 'Filter by name, workspace, model or signal' },
  { key: 'space', hint: 'detail', help: 'Give its detail the whole screen' },
  { key: 'tab', hint: 'hide fine', help: 'Hide or show the agents that are fine' },
  { key: 'q', help: 'Quit (Esc first clears a filter)' },
];

type Entry = [term: string, text: string];

const LEGEND: Entry[] = [
  ['weather', 'Its health: sunny, fair, cloudy, rainy, stormy'],
  ['unknown', 'As weather: too little was seen to call it fine'],
  ['exact', 'Recorded by herdlens'],
  ['transcript', 'Read from the transcript of its session'],
  ['inferred', 'Read from the only transcript that fits'],
  ['~$ $+ —', 'A cost that is estimated, partial or unknown'],
  ['~52% ░', 'Of an assumed window; a turn with no sample'],
];

function offeredKeys({ actions }: MissionControlState): KeyHelp[] {
  return [MOVE_KEYS, ...actions, ...VIEW_KEYS];
}

/** As many hints as fit, and always the way out and the way to the rest. */
export function keyHints(board: MissionControlState, width: number): string {
  const agent = selectedAgent(board);
  const suited = offeredKeys(board).filter(({ suits }) => !suits || (agent && suits(agent)));
  const hints = suited.flatMap(({ key, hint }) => (hint ? `${key} ${hint}` : []));
  const line = (): string => [...hints, 'q quit', '? help'].join(SEPARATOR);
  while (hints.length > 0 && widthOf(line()) > width) hints.pop();
  return line();
}

/** The key of the hint that is at a column of the footer. */
export function keyAt(hints: string, column: number): Key | undefined {
  if (!/[^ ·]/.test(hints.slice(column, column + 2))) return undefined;
  const hint = hints.split(SEPARATOR)[hints.slice(0, column).split('·').length - 1];
  const [key] = hint?.trim().split(' ') ?? [];
  return key === 'space' ? ' ' : key;
}

/** In two columns where one would be too long, since the keys that are cut off could be learnt nowhere else. */
export function renderHelp(board: MissionControlState, { width, height, chalk }: Frame): string[] {
  const keys = offeredKeys(board).map(({ key, help }): Entry => [key, help]);
  const entry = ([term, text]: Entry, termWidth: number, room: number): string =>
    `  ${chalk.cyan(pad(term, termWidth))}${pad(clip(text, room - termWidth - 2), room - termWidth - 2)}`;
  if (keys.length < height) {
    const list = (entries: Entry[]): string[] => entries.map((each) => entry(each, 12, width).trimEnd());
    return [chalk.bold('KEYS'), ...list(keys), '', chalk.bold('MARKS'), ...list(LEGEND)];
  }
  const half = Math.ceil(keys.length / 2);
  const cells = keys.map((each) => entry(each, 8, Math.floor(width / 2)));
  return cells.slice(0, half).map((cell, row) => (cell + (cells[half + row] ?? '')).trimEnd());
}
