import { mkdirSync, readFileSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { quotaCards } from '#server/ledger/quota.ts';
import { addStatusLine, removeStatusLine } from '#src/setup/statusline/settings.ts';
import { scratchUser } from '#test/support/cli.ts';
import { scratchStore } from '#test/support/scratch.ts';

const SHIM = "/o'brien/shim/herdlens";
const add = (file) => addStatusLine('settings.json', file, SHIM);
const remove = (file) => removeStatusLine('settings.json', file);
const parse = (text) => JSON.parse(text.replace('\uFEFF', ''));

const resets_at = Math.floor(Date.now() / 1000) + 3600;
const INPUT = {
  session_name: '$(boom) `x` \\n "é"',
  rate_limits: { five_hour: { used_percentage: 42, resets_at }, seven_day: { used_percentage: 10 } },
};

const command = fc.constantFrom('date', '~/bin/line "a b" # {', 'a\nb', '');
const settings = fc.record(
  {
    hooks: fc.record({ command, statusLine: fc.record({ command }) }),
    statusLine: fc.record({ type: fc.constant('command'), command, padding: fc.nat(2) }),
    model: fc.string(),
  },
  { requiredKeys: [] },
);
const files = fc
  .tuple(
    settings,
    fc.constantFrom(0, 2, '\t'),
    fc.constantFrom('', '\uFEFF'),
    fc.constantFrom('\n', '\r\n'),
    fc.constantFrom('', '\n'),
  )
  .map(([value, indent, bom, eol, end]) => bom + (JSON.stringify(value, null, indent) + end).replaceAll('\n', eol));

test('only the status line changes, and removal gives back the original bytes', () => {
  const property = fc.property(files, (file) => {
    const installed = add(file);
    const [{ statusLine: old, ...before }, { statusLine, ...after }] = [parse(file), parse(installed)];
    expect(after).toEqual(before);
    expect(statusLine).toMatchObject({ ...old, command: expect.stringContaining('statusline') });
    expect(add(installed)).toBe(installed);
    expect(remove(installed)).toBe(file);
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

test('after Claude has rewritten the file, only our part goes', () => {
  const property = fc.property(fc.option(files), (file) => {
    const rewritten = JSON.stringify({ theme: 'dark', ...parse(add(file)) }, null, 2);
    expect(parse(remove(rewritten))).toEqual({ theme: 'dark', ...parse(file ?? '{}') });
  });
  fc.assert(property, { seed: 3 });
});

test('a file that we created goes, a line that replaced ours stays, and broken settings are refused', () => {
  expect(remove(add(null))).toBeNull();
  expect(parse(remove(add('')))).toEqual({});
  expect(remove('{"statusLine":{"command":"date"}}')).toBe('{"statusLine":{"command":"date"}}');
  expect(() => add('{"model": }')).toThrow(/settings.json cannot be read as Claude's settings/);
});

async function setUp(settings) {
  const user = scratchUser();
  const folder = join(user.userHome, '.claude-work');
  mkdirSync(folder);
  writeFileSync(join(folder, 'settings.json'), JSON.stringify(settings));
  await user.json(['install', 'statusline', '--yes']);
  const { command } = parse(readFileSync(join(folder, 'settings.json'), 'utf8')).statusLine;
  const env = { ...user.env, CLAUDE_CONFIG_DIR: folder };
  const draw = async (input) =>
    (await execa('sh', ['-c', command], { env, extendEnv: false, input: JSON.stringify(input) })).stdout;
  const store = scratchStore(user.home);
  return { ...user, folder, draw, card: () => quotaCards(store).find(({ account }) => account === 'work') };
}

test("the user's own line gets its input unchanged, the quota is stored, and the line outlives herdlens", async () => {
  const { draw, card, home } = await setUp({ statusLine: { type: 'command', command: 'printf "mine "; cat # note' } });

  expect(await draw(INPUT)).toBe(`mine ${JSON.stringify(INPUT)}`);
  const windows = [
    { minutes: 300, used: 0.42, resetsAt: resets_at * 1000 },
    { minutes: 10_080, used: 0.1, resetsAt: null },
  ];
  await vi.waitFor(() => expect(card()).toMatchObject({ source: 'statusline', windows }), 30_000);

  rmSync(join(home.dataDir, 'shim'), { recursive: true });
  expect(await draw(INPUT)).toBe(`mine ${JSON.stringify(INPUT)}`);
});

test("with no line of the user's, ours shows the quota, which is as old as the session's last activity", async () => {
  const { draw, card, folder } = await setUp({});
  expect(await draw({ session_id: 'api key' })).toBe('');
  expect(card()).toBeUndefined();

  const transcript_path = join(folder, 'session.jsonl');
  const then = resets_at - 7200;
  writeFileSync(transcript_path, '');
  utimesSync(transcript_path, then, then);
  expect(await draw({ ...INPUT, transcript_path })).toBe('5h 42% · week 10%');
  expect(card().readAt).toBe(then * 1000);
});

test('accounts that share one file through a link change it once', async () => {
  const user = scratchUser();
  for (const name of ['.claude', '.claude-work']) mkdirSync(join(user.userHome, name));
  writeFileSync(join(user.userHome, '.claude/settings.json'), '{}');
  symlinkSync('../.claude/settings.json', join(user.userHome, '.claude-work/settings.json'));

  expect(await user.json(['install', 'statusline', '--yes'])).toMatchObject({ applied: true });
  expect((await user.json(['install', 'statusline', '--remove', '--yes'])).changes).toHaveLength(1);
  expect(readFileSync(join(user.userHome, '.claude/settings.json'), 'utf8')).toBe('{}');
});
