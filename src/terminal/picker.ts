import { oneLine } from '#server/model/format.ts';
import { clip, pad, widthOf } from './cells.ts';
import { moved, scrollTo, wrap } from './layout.ts';
import { type Frame, showScreen } from './screen.ts';

export interface Choice<Value> {
  label: string;
  /** Shown dim beside the label, and in full below the list while it is selected. */
  detail?: string;
  value: Value;
}

interface Question<Value> {
  title: string;
  /** Plain text above the choices. It is wrapped, and scrolls with PgUp and PgDn. */
  lines?: readonly string[];
  /** Picks a colour for one of `lines`, as for a diff. */
  colourOf?: (line: string) => 'red' | 'green' | 'yellow' | 'dim' | undefined;
  items: readonly Choice<Value>[];
  /** Wraps each detail that does not fit, where it would otherwise be cut short. */
  wrapsDetails?: boolean;
  /** The index that is selected at first. */
  initial?: number;
}

interface PickerState {
  selected: number;
  /** How many of the question's lines have scrolled off the top. */
  scrolled: number;
}

interface Row {
  line: string;
  choice: number;
}

const MOST_CHARACTERS = 1000;
const MOST_DETAIL_LINES = 3;
/** Any narrower, and a wrapped detail is hard to read. */
const NARROWEST_WRAP = 16;
const SCROLL_LINES = 5;

/** Keeps the spaces that align text, which `oneLine` would not. */
function withoutControlCodes(line: string): string {
  return line.replaceAll('\t', '  ').replace(/[\p{Cc}\p{Bidi_Control}]/gu, ' ');
}

function renderText<Value>({ lines = [], colourOf }: Question<Value>, { width, chalk }: Frame): string[] {
  return lines
    .flatMap((line) => line.split('\n'))
    .flatMap((line) => {
      const colour = colourOf?.(line);
      const text = withoutControlCodes(line);
      const indent = text.slice(0, Math.min(text.length - text.trimStart().length, width / 2));
      const parts = wrap(text.slice(indent.length), width - 2 - indent.length).map((part) => indent + part);
      return parts.map((part) => ` ${colour ? chalk[colour](part) : part}`);
    });
}

function renderChoices<Value>(question: Question<Value>, selected: number, frame: Frame): [Row[], string[]] {
  const { items, wrapsDetails } = question;
  const { width, chalk } = frame;
  const labels = items.map(({ label }) => clip(withoutControlCodes(label), width - 4));
  const details = items.map(({ detail }) => oneLine(detail ?? '', MOST_CHARACTERS));
  const labelWidth = Math.max(0, ...labels.map(widthOf));
  const room = width - labelWidth - 6;
  const wraps = wrapsDetails && room >= NARROWEST_WRAP;
  const rows = labels.flatMap((label, choice) => {
    const [detail = '', ...rest] = wraps ? wrap(details[choice] ?? '', room) : [clip(details[choice] ?? '', room)];
    const name = detail ? `${pad(label, labelWidth)}  ` : label;
    const first = (choice === selected ? ` ${chalk.cyan('▶')} ${chalk.bold(name)}` : `   ${name}`) + chalk.dim(detail);
    return [first, ...rest.map((part) => ' '.repeat(labelWidth + 5) + chalk.dim(part))].map((line) => ({
      line,
      choice,
    }));
  });
  const detail = details[selected] ?? '';
  const whole = !wraps && detail && widthOf(detail) > room ? wrap(detail, width - 4).slice(0, MOST_DETAIL_LINES) : [];
  return [rows, whole.map((line) => `   ${chalk.dim(line)}`)];
}

/** Also gives how far the text can scroll, and the choice that is on each line. */
export function renderPicker<Value>(
  question: Question<Value>,
  { selected, scrolled }: PickerState,
  frame: Frame,
): { lines: string[]; mostScrolled: number; choiceAt(row: number): number | undefined } {
  const { width, height, chalk } = frame;
  const text = renderText(question, frame);
  const [rows, detail] = renderChoices(question, selected, frame);
  const room = Math.max(2, height - detail.length - (text.length > 0 ? 5 : 4));
  const rowRoom = Math.min(rows.length, Math.max(room - text.length, Math.ceil(room / 2)));
  const mostScrolled = Math.max(0, text.length - (room - rowRoom));
  const first = scrollTo(
    rows.findIndex(({ choice }) => choice === selected),
    rows.length,
    rowRoom,
  );
  const top = Math.min(scrolled, mostScrolled);
  const hints = [
    question.items.length > 1 && '↑↓ move',
    rows.length > 0 && 'enter choose',
    mostScrolled > 0 && `pgdn more${top < mostScrolled ? ` (${mostScrolled - top})` : ''}`,
    'esc back',
  ];
  const above = [
    ` ${chalk.bold(clip(oneLine(question.title), width - 2))}`,
    '',
    ...(text.length > 0 ? [...text.slice(top, top + room - rowRoom), ''] : []),
  ];
  const lines = [
    ...above,
    ...rows.slice(first, first + rowRoom).map(({ line }) => line),
    ...detail,
    '',
    ` ${chalk.dim(clip(hints.filter(Boolean).join(' · '), width - 2))}`,
  ];
  const choiceAt = (row: number): number | undefined =>
    row >= above.length && row < above.length + rowRoom ? rows[first + row - above.length]?.choice : undefined;
  return { lines, mostScrolled, choiceAt };
}

/** Asks the user to choose. Undefined when they back out. */
export function pick<Value>(question: Question<Value>): Promise<Value | undefined> {
  const { items, initial = 0 } = question;
  const state: PickerState = { selected: initial, scrolled: 0 };
  let drawn: ReturnType<typeof renderPicker> | undefined;
  let clicked: number | undefined;
  return showScreen<Value | undefined>((screen) => ({
    render(frame) {
      drawn = renderPicker(question, state, frame);
      state.scrolled = Math.min(state.scrolled, drawn.mostScrolled);
      return drawn.lines;
    },
    onClick({ row }) {
      const index = drawn?.choiceAt(row);
      if (index === undefined) return;
      if (index === clicked && index === state.selected) screen.close(items[index]?.value);
      [clicked, state.selected] = [index, index];
    },
    onKey(key) {
      if (key === 'enter') screen.close(items[state.selected]?.value);
      else if (key === 'escape' || key === 'q') screen.close(undefined);
      else if (key === 'pagedown' || key === ' ') state.scrolled += SCROLL_LINES;
      else if (key === 'pageup') state.scrolled = Math.max(0, state.scrolled - SCROLL_LINES);
      else state.selected = moved(key, state.selected, items.length) ?? state.selected;
    },
  }));
}
