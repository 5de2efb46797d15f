import { expect, test } from 'vitest';
import { eventually, realHerdr } from '#test/support/real-herdr.ts';

/** The first agent works past its first three seconds, in which Herdr gives it no state. Whoever gets a brief answers it. */
function script({ kind, index, history }) {
  if (kind !== 'main') return undefined;
  const briefs = JSON.stringify(history).match(/Take over from ([\w ]+):/);
  if (briefs) return { text: `After ${briefs[1]}.` };
  return index === 0
    ? { shell: 'sleep 5; echo wombat > notes.txt' }
    : { text: 'Half of the notes are written. See @README.md' };
}

test('a task goes from a plain Codex to Claude by a key, and on to Grok from Mission Control, each beside the last', async () => {
  const { herdlens, start, press, keys, type, ask, sees, panes, screen, provider } = await realHerdr({
    script,
    columns: 220,
  });
  const choose = async (name) => {
    await sees('to whom?');
    await eventually(async () => {
      if (!(await screen()).includes(`▶ ${name}`)) await keys('Down');
      await new Promise((resolve) => setTimeout(resolve, 500));
      expect(await screen()).toContain(`▶ ${name}`);
    });
    await keys('Enter');
  };
  expect(await herdlens('install', '--yes')).toMatchObject({ exitCode: 0 });
  await start();
  await type('codex --no-daemon');
  await ask('codex', 'Write the notes');
  await sees('Half of the notes');
  await eventually(async () => expect((await herdlens('status', '--json')).stdout).toContain('"link":"transcript"'));

  await press('S');
  await sees('Take over from Codex: Write the notes');
  await choose('Claude Code');
  await sees('After Codex.');

  await press('m');
  await sees('q quit');
  await keys('/', 'claude', 'Enter');
  await sees(/h hand off/);
  await keys('h');
  await sees('Take over from Claude Code: Write the notes');
  await choose('Grok');
  await sees('After Claude Code.');

  expect(JSON.stringify(provider.requests).includes('A shop.')).toBe(false);
  const agents = await eventually(async () => {
    const found = (await panes()).filter(({ agent }) => agent);
    expect(found.map(({ agent }) => agent).sort()).toEqual(['claude', 'codex', 'grok']);
    return found;
  });
  expect(new Set(agents.map(({ tab_id }) => tab_id)).size).toBe(1);
  const [third, second, first] = JSON.parse((await herdlens('list', '--json')).stdout).runs;
  expect([third.parent, second.parent, first.kind]).toEqual([second.id, first.id, 'transcript']);
});
