// The recap as a screen: Enter shows a prompt's diff, u undoes it, and x marks it read.

import type { Home } from '#server/config/home.ts';
import { messageOf } from '#server/model/error.ts';
import { oneLine } from '#server/model/format.ts';
import { describeImport } from '#server/model/import-progress.ts';
import { promptName, type UserPrompt } from '#server/model/prompt.ts';
import type { RecapRun } from '#server/model/recap.ts';
import { recap } from '#server/recap/recap.ts';
import { markRead, recapSince } from '#server/recap/unread.ts';
import { getRun } from '#server/store/runs.ts';
import { dataVersion, type Store } from '#server/store/store.ts';
import { importProgress } from '#server/store/transcripts/unread.ts';
import { withStore } from '#server/store/with-store.ts';
import { catchUpOnText } from '#server/transcripts/catch-up.ts';
import { patchOfRun } from '#src/review/diff.ts';
import { clip } from '#src/terminal/cells.ts';
import { bestFit, moved, scrollTo, wrap } from '#src/terminal/layout.ts';
import { renderPatch } from '#src/terminal/patch.ts';
import { progressBar } from '#src/terminal/progress.ts';
import { type Frame, type Key, showScreen, type View } from '#src/terminal/screen.ts';
import { entriesOf, renderHeadline } from './render.ts';

const POLL_MS = 1000;
/** Ages grow while the store is unchanged. */
const CLOCK_MS = 30_000;
const LIST_HINTS = [
  '↑↓ select · enter diff · u undo · x mark read · X mark all read · q back',
  'enter diff · u undo · x read · q back',
  'enter diff · x read · q back',
];

interface Selected {
  run: RecapRun;
  prompt: UserPrompt;
}

/** A heading, `body` from the line that `topFor` chooses, and a footer: exactly `height` lines. */
function page(
  heading: string[],
  body: string[],
  topFor: (room: number) => number,
  footer: string[],
  height: number,
): string[] {
  const room = Math.max(1, height - heading.length - footer.length);
  const top = topFor(room);
  const shown = Array.from({ length: room }, (_, row) => body[top + row] ?? '');
  return [...heading, ...shown, ...footer].slice(-height).map((line) => line && ` ${line}`);
}

function diffView(title: string, patch: string, close: () => void): View {
  let [top, tops] = [0, 1];
  let drawn: { width: number; lines: string[] } | undefined;
  return {
    render({ width, height, chalk }) {
      if (drawn?.width !== width) drawn = { width, lines: renderPatch(patch, { width, chalk }) };
      const { lines } = drawn;
      function topFor(room: number): number {
        tops = Math.max(1, lines.length - room + 1);
        top = Math.min(top, tops - 1);
        return top;
      }
      return page([chalk.bold(clip(title, width - 2))], lines, topFor, [chalk.dim('↑↓ scroll · q back')], height);
    },
    onKey(key) {
      if (key === 'q' || key === 'escape' || key === 'enter') close();
      else top = moved(key === ' ' ? 'pagedown' : key, top, tops) ?? top;
    },
  };
}

export function recapView(store: Store, quit: () => void): Required<Pick<View, 'render' | 'onKey' | 'tick'>> {
  const read = (): ReturnType<typeof recap> => recap(store, { cwd: '/', all: true });
  const choices = (): Selected[] => shown.runs.flatMap((run) => run.prompts.map((prompt) => ({ run, prompt })));
  let [seen, shown, index] = [dataVersion(store), read(), 0];
  let diff: View | undefined;
  let message: string | undefined;

  /** The cursor stays on its prompt as others come and go. */
  function refresh(): void {
    const before = choices()[index];
    [seen, shown] = [dataVersion(store), read()];
    const at = choices().findIndex(
      ({ run, prompt }) => run.runId === before?.run.runId && prompt.n === before.prompt.n,
    );
    index = at === -1 ? Math.max(0, Math.min(index, choices().length - 1)) : at;
  }

  async function openDiff({ run: { runId, name }, prompt }: Selected): Promise<void> {
    const run = getRun(store, runId);
    const label = promptName(prompt.n);
    const patch = run && prompt.files.length > 0 ? String(await patchOfRun(store, run, { prompt: label })) : '';
    if (patch) diff = diffView(oneLine(`${name} · ${label} ${prompt.text}`), patch, () => (diff = undefined));
    else message = `${label} changed no file.`;
  }

  /** Earlier prompts of the run are marked too. Later ones stay unread, and the agent `done`. */
  function markUpTo({ run, prompt }: Selected): void {
    if (prompt.outcome === 'running') message = `${promptName(prompt.n)} stays unread until it has ended.`;
    const at = prompt === run.prompts.at(-1) ? shown.at : (prompt.endedAt ?? prompt.at);
    markRead(store, { at, runs: [{ ...run, prompts: [prompt] }] });
  }

  async function act(key: Key, selected: Selected): Promise<void> {
    if (key === 'enter') return openDiff(selected);
    if (key === 'u')
      return (await import('../undo.ts')).offerUndo(store, selected.run.runId, promptName(selected.prompt.n));
    if (key === 'x') markUpTo(selected);
    else markRead(store, shown);
    refresh();
  }

  async function onKey(key: Key): Promise<void> {
    if (diff) return diff.onKey?.(key);
    message = undefined;
    const selected = choices()[index];
    if (key === 'q' || key === 'escape') quit();
    else if (selected && ['enter', 'u', 'x', 'X'].includes(key))
      await act(key, selected).catch((error) => (message = messageOf(error)));
    else index = moved(key, index, choices().length) ?? index;
  }

  function render(frame: Frame): string[] {
    if (diff) return diff.render(frame);
    const terminal = { ...frame, width: frame.width - 2 };
    const { chalk, width } = terminal;
    const body: string[] = [];
    let focus = 0;
    for (const [at, { heading, lines }] of entriesOf(shown, terminal).entries()) {
      body.push(...heading);
      if (at === index) focus = body.length + Math.floor(lines.length / 2);
      body.push(...lines.map((line, row) => (at === index && row === 0 ? chalk.cyan('▶ ') : '  ') + line));
    }
    const footer = message
      ? wrap(oneLine(message, 400), width).map((line) => chalk.yellow(line))
      : [chalk.dim(bestFit(body.length > 0 ? LIST_HINTS : ['q back'], width))];
    const topFor = (room: number): number => scrollTo(focus, body.length, room);
    const progress = importProgress(store);
    const lacks = progress?.lacks === 'usage' ? [chalk.yellow(bestFit(describeImport(progress), width))] : [];
    return page([...renderHeadline(shown, terminal), ...lacks], body, topFor, footer, frame.height);
  }

  function poll(): void {
    if (!diff && (dataVersion(store) !== seen || Date.now() - shown.at >= CLOCK_MS)) refresh();
  }

  return { render, onKey, tick: { everyMs: POLL_MS, run: poll } };
}

/** Shows the unread prompts of every project until the user quits. */
export function showRecap(store: Store): Promise<void> {
  return showScreen((screen) => recapView(store, screen.close));
}

export function showRecapOf(home: Home): Promise<void> {
  return withStore(home, async (store) => {
    const bar = progressBar('Reading transcripts');
    await catchUpOnText(store, recapSince(store, {}), { onProgress: bar.update }).finally(bar.clear);
    return showRecap(store);
  });
}
