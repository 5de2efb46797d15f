import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { configPath } from '#server/config/config.ts';
import { homeAt } from '#server/config/home.ts';
import { stopHub } from '#server/hub/client.ts';
import { openDashboard } from '#server/hub/open.ts';
import { status } from '#server/signals/status.ts';
import { readEvents } from '#server/store/events.ts';
import { unendedRuns } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';
import { withStore } from '#server/store/with-store.ts';
import { undoPrompt } from '#src/review/undo/undo.ts';
import { type CommonFlags, terminal } from '#src/terminal/output.ts';
import { hasTerminal, showScreen, type View } from '#src/terminal/screen.ts';
import { renderUndone, renderUndoPreview } from '#src/terminal/undo.ts';
import { type DemoPanes, openDemoPanes } from './panes.ts';
import { type DrawBadge, demoView } from './view.ts';

type MakeView = (quit: () => void) => View;

const STEP_MS = 600;
const PRINTED_FRAME = { width: 110, height: 24 };
const FIRST_FRAME_STEPS = 3;
const [SNAPSHOT_TRIES, SNAPSHOT_POLL_MS] = [200, 50];

function printLines(lines: string[]): void {
  process.stdout.write(`${lines.join('\n')}\n`);
}

/** As `herdlens undo --yes` prints it. The snapshot that holds the edit may still be on its way to the store. */
async function printUndo(store: Store): Promise<void> {
  const run = unendedRuns(store).find(({ cwd }) => cwd.startsWith(store.home.dataDir));
  for (let tries = 0; run && tries < SNAPSHOT_TRIES; tries++) {
    if (readEvents(store, run.id, { kinds: ['fs.snapshot'] }).some(({ changes }) => changes > 0)) {
      appendFileSync(join(run.cwd, 'src/cart.ts'), '// Added by hand, after the agent.\n');
      printLines([
        'cart-total broke a test, and you have edited its file since. Take back its edit, and keep yours:',
        '',
        '$ herdlens undo --yes',
      ]);
      const undone = await undoPrompt(store, run, {
        show: (preview) => printLines(renderUndoPreview(preview, terminal())),
      });
      return printLines([...renderUndone(undone, terminal()), '']);
    }
    await sleep(SNAPSHOT_POLL_MS);
  }
  printLines(['No undo can be shown, since no snapshot was taken. Snapshots need git.', '']);
}

async function printFrames(store: Store, panes: DemoPanes, makeView: MakeView): Promise<void> {
  const print = (): void => {
    const lines = makeView(() => {}).render({ ...terminal(), ...PRINTED_FRAME });
    const text = lines.map((line) => line.trimEnd()).join('\n');
    process.stdout.write(`${text.replace(/\n{3,}/g, '\n\n')}\n\n`);
  };
  await panes.play(0, FIRST_FRAME_STEPS);
  print();
  await panes.play(FIRST_FRAME_STEPS);
  print();
  await printUndo(store);
  process.stdout.write('Run it in a terminal to watch it live, and to open its dashboard.\n');
}

async function showLive(panes: DemoPanes, makeView: MakeView): Promise<void> {
  const shown = showScreen((screen) => makeView(screen.close));
  await Promise.race([shown, panes.play().then(() => shown)]);
}

/** Catching these is what lets the demo clean up after itself. */
function interruption(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT']) process.on(signal, () => resolve());
    process.stdout.on('error', () => resolve());
  });
}

async function printStatus(store: Store, panes: DemoPanes): Promise<void> {
  await panes.play();
  printLines([JSON.stringify(status(store))]);
}

async function showDemo(
  store: Store,
  drawBadge: DrawBadge,
  { json }: CommonFlags,
  interrupted: Promise<void>,
): Promise<void> {
  const isLive = hasTerminal() && !json;
  const panes = await openDemoPanes(store, isLive ? STEP_MS : 0);
  try {
    if (json) return await Promise.race([interrupted, printStatus(store, panes)]);
    const { url } = await openDashboard({ home: store.home });
    const makeView: MakeView = (quit) => demoView(store, drawBadge, url, quit);
    await Promise.race([interrupted, isLive ? showLive(panes, makeView) : printFrames(store, panes, makeView)]);
  } finally {
    await Promise.all([panes.close(), stopHub(store.home)]);
  }
}

/** Needs no Herdr, key or network, and leaves nothing behind. */
export async function runDemo(drawBadge: DrawBadge, flags: CommonFlags): Promise<void> {
  const interrupted = interruption();
  const folder = mkdtempSync(join(tmpdir(), 'herdlens-demo-'));
  const home = homeAt(folder);
  try {
    // The hub would otherwise read the user's real history into the demo.
    writeFileSync(configPath(home), '[transcripts]\nfollow = false\n');
    await withStore(home, (store) => showDemo(store, drawBadge, flags, interrupted));
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  }
}
