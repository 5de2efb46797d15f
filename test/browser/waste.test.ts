import { expect, onTestFinished, test } from 'vitest';
import { homeAt } from '#server/config/home.ts';
import { plantEverything } from '#test/server/waste/planted.ts';
import { button, createWorld, press, region, shows } from './world.ts';

const DAY_MS = 86_400_000;

test('the Waste view lists the findings, opens their evidence, and shows what was saved', async () => {
  const world = await createWorld();
  onTestFinished(world.close);
  const { store } = await plantEverything({ home: homeAt(world.lens) });
  // The session with the loop, the miss and the long log moves to the week before.
  const earlier = "SELECT session_id FROM turns WHERE id = (SELECT turn_id FROM tool_calls WHERE summary = 'date')";
  store.run(`UPDATE turns SET started_at = started_at - ? WHERE session_id = (${earlier})`, 8 * DAY_MS);
  const page = await world.open();

  await page.getByRole('link', { name: 'Waste' }).click();
  const server = region(page, 'Unused MCP server figma in Claude Code');
  await shows(server, 'was never called', 'claude mcp remove figma');
  await shows(region(page, 'Saved since the period before'), 'Loops in shop', 'Large Bash results');
  await press(page, 'd');
  await shows(region(page, 'Loops in shop'), 'npm test failed 6 times');
  expect(await button(page, '30 d').getAttribute('aria-pressed')).toBe('true');

  await server.getByRole('link').first().click();
  await shows(region(page, 'Turn'), 'What fills it', 'MCP servers');
});
