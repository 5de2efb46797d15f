import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { launchChromium } from '#test/support/chromium.mjs';
import { eventually } from '#test/support/real-herdr.ts';
import { withWrittenNotes } from './written-notes.ts';

test("the dashboard's key shows the pane's run in the browser, or gives a link where none starts", async () => {
  const { user, press, screen, sees } = await withWrittenNotes();
  const [opener, opened] = [join(user.root, 'bin/xdg-open'), join(user.home, 'opened')];
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  async function expectTheRunAt(link) {
    const page = await browser.newPage();
    await page.goto(link);
    await eventually(async () => expect(await page.locator('main').innerText()).toContain('I wrote the notes.'));
  }

  writeFileSync(opener, '#!/bin/sh\necho "$1" > ~/opened\n', { mode: 0o755 });
  await press('d');
  await eventually(() => expect(readFileSync(opened, 'utf8')).toMatch(/run=run_\w+.*\n/));
  await expectTheRunAt(readFileSync(opened, 'utf8'));

  rmSync(opened);
  writeFileSync(opener, '#!/bin/sh\nexit 3\n');
  await press('d');
  await sees('No browser could be started');
  await expectTheRunAt(/http:\/\/127\S+run_\w+/.exec(await screen())?.[0] ?? (await screen()));
});
