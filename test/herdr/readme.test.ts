// Follows the README's set-up in a real Herdr. With HERDLENS_PIN=1, it also takes the README's picture.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Anser from 'anser';
import { expect, test } from 'vitest';
import { launchChromium } from '#test/support/chromium.mjs';
import { examples } from '#test/support/manual.ts';
import { eventually, realHerdr } from '#test/support/real-herdr.ts';
import { PROMPTS, shopScript, writeShop } from '#test/support/shop.ts';

/** A terminal's theme chooses the basic colours, and Anser's are too dark to read. */
const THEME = {
  '187, 0, 0': '243, 139, 168',
  '0, 187, 0': '166, 227, 161',
  '187, 187, 0': '249, 226, 175',
  '0, 187, 187': '148, 226, 213',
};

async function takePicture(screen: string): Promise<void> {
  const cells = Anser.ansiToJson(screen, { remove_empty: true }).map(({ content, fg, bg, decorations }) => {
    const style = [
      fg && `color: rgb(${THEME[fg] ?? fg})`,
      bg && `background: rgb(${bg})`,
      decorations.includes('bold') && 'font-weight: bold',
      decorations.includes('dim') && 'opacity: 0.65',
    ];
    return `<span style="${style.filter(Boolean).join(';')}">${Anser.escapeForHtml(content)}</span>`;
  });
  const browser = await launchChromium();
  const page = await browser.newPage({ deviceScaleFactor: 1.5, viewport: { width: 1600, height: 900 } });
  const style = "font: 15px/18px 'DejaVu Sans Mono'; color: #cdd6f4; background: #1e1e2e; padding: 10px; float: left";
  await page.setContent(`<body bgcolor="#1e1e2e"><pre style="${style}">${cells.join('')}</pre>`);
  await page.locator('pre').screenshot({ path: 'docs/images/herdr.png' });
  await browser.close();
}

test("the README's set-up and keys work, with four real agents", async () => {
  const herdr = await realHerdr({ script: shopScript, columns: 140, rows: 38, project: 'shop' });
  const { user, start, press, keys, type, ask, sees, sidebar, panes, api } = herdr;
  writeShop(user.cwd, user.env);
  user.write(
    '.claude/settings.json',
    JSON.stringify({ permissions: { defaultMode: 'acceptEdits', allow: ['Bash'], ask: ['Bash(rm -rf *)'] } }),
  );
  // Claude Code would otherwise offer its auto mode, which the stand-in provider can't serve.
  const state = JSON.parse(readFileSync(join(user.home, '.claude.json'), 'utf8'));
  user.write('.claude.json', JSON.stringify({ ...state, hasSeenAutoDefaultNudge: true }));
  const typeFromReadme = (start: string) =>
    type(examples('README.md').find(({ command }) => command.startsWith(start))?.command);
  async function launch(key: string, agent: 'claude' | 'codex' | 'grok', name: string, prompt: string) {
    const before = (await panes()).length;
    await press(key);
    await eventually(async () => expect(await panes()).toHaveLength(before + 1));
    await ask(agent, prompt);
    await api('pane.rename', { pane_id: (await panes()).find(({ focused }) => focused).pane_id, label: name });
  }

  await start();
  for (const command of ['herdlens install', 'herdlens shell-init']) {
    await typeFromReadme(command);
    await sees(/\[y\/N\]/i);
    await keys('y', 'Enter');
    await sees(/│\$ *[▕▐]?$/m);
    await type('clear');
  }

  await launch('a', 'claude', 'cart-total', PROMPTS[2]);
  await sees('says pass, failed', sidebar);
  await launch('C', 'codex', 'flaky-test', 'Fix the flaky test');
  await sees('loop: npm test', sidebar);
  await launch('a', 'claude', 'clean-build', 'Clean the build');
  await sees('rm -rf build', sidebar);
  await launch('y', 'grok', 'changelog', 'Write the changelog');
  await sees(/changelog\n.*\n.*%/, sidebar);

  await press('m');
  await sees('3 need you');
  await sees(/│.*NEEDS YOU[\s\S]*sleep 600/);
  if (process.env.HERDLENS_PIN) await takePicture(await herdr.colouredScreen());

  await keys('/', 'clean-build', 'Enter', 'a');
  await sees('Do you want to proceed?');
  await eventually(async () => {
    await keys('1');
    await eventually(async () => expect(await sidebar()).not.toContain('rm -rf build'), 3000);
  });
});
