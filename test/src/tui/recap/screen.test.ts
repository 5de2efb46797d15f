import { Chalk } from 'chalk';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { recap } from '#server/recap/recap.ts';
import { fleet } from '#server/signals/fleet.ts';
import { tryLock } from '#server/store/lock.ts';
import { writeUncounted } from '#server/store/transcripts/unread.ts';
import { widthOf } from '#src/terminal/cells.ts';
import { renderRecap } from '#src/tui/recap/render.ts';
import { recapView } from '#src/tui/recap/screen.ts';
import { promptedRun } from '#test/support/prompts.ts';
import { scratchStore } from '#test/support/scratch.ts';

const chalk = new Chalk({ level: 0 });

function openRecap() {
  const store = scratchStore();
  const run = promptedRun(store);
  const lock = tryLock(store.home, run.id);
  onTestFinished(() => lock.release());
  for (const text of ['Move the routes', 'Drop the endpoints']) run.prompt(text, 'Done.');
  const quit = vi.fn();
  const view = recapView(scratchStore(store.home), quit);
  async function press(...keys) {
    for (const key of keys) await view.onKey(key);
    view.tick.run();
    return view.render({ width: 90, height: 20, chalk }).join('\n');
  }
  return { store, run, quit, press };
}

test('x marks a prompt read, and the agent stays done until its newest is', async () => {
  const { store, quit, press } = openRecap();
  expect(await press()).toMatch(/1 agent · 2 prompts[\s\S]*▶ p1 +Move the routes/);
  expect(await press('x')).toMatch(/1 prompt [\s\S]*▶ p2 +Drop the endpoints/);
  expect(fleet(store)[0].state).toBe('done');
  expect(await press('x')).toContain('Nothing new.');
  expect(fleet(store)[0].state).toBe('idle');
  await press('q');
  expect(quit).toHaveBeenCalled();
});

test('a new prompt appears, and the cursor stays where it was', async () => {
  const { run, press } = openRecap();
  await press('down');
  run.prompt('Update the docs', 'Done.');
  expect(await press()).toMatch(/▶ p2[\s\S]*p3 +Update the docs/);
  expect(await press('enter')).toContain('p2 changed no file.');
  expect(await press('X')).toContain('Nothing new.');
});

test('no line is wider than the terminal, or holds a control character, whatever was said', () => {
  const made = recap(openRecap().store, { cwd: '/srv/shop' });
  const words = fc.string({ unit: fc.constantFrom('a', ' ', '漢', '\n', '\x1b[2J', '\u202e', '?'), maxLength: 150 });
  const property = fc.property(words, words, fc.integer({ min: 30, max: 160 }), (name, reply, width) => {
    const prompts = made.runs[0].prompts.map((prompt) => ({ ...prompt, text: name, reply, unverified: reply }));
    const run = { ...made.runs[0], name, branch: name, warnings: [reply], earlierPrompts: 3, prompts };
    for (const line of renderRecap({ ...made, runs: [run] }, { width, chalk })) {
      expect(widthOf(line)).toBeLessThanOrEqual(width);
      expect(line).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    }
  });
  fc.assert(property, { seed: 15, numRuns: 100 });
});

test('it says so while a long history is still being counted', async () => {
  const { store, press } = openRecap();
  writeUncounted(store, 40);
  expect(await press()).toContain('Counting your history: 40 transcripts to go.');
  writeUncounted(store, 0);
  expect(await press()).not.toContain('Counting');
});
