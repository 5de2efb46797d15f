import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { getRun } from '#server/store/runs.ts';
import { compareCard } from '#src/share/cards/compare.ts';
import { text } from '#src/share/cards/svg.ts';
import { exportRun } from '#src/share/export.ts';
import { writeFiles } from '#src/share/trace/folder.ts';
import { scratchUser } from '#test/support/cli.ts';
import { scratchDir, scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';
import { FAILING_RUN, TRACE_ID, traceOf } from '#test/support/traces.ts';
import { bash, result } from '../teams/support.ts';

async function userWith(events) {
  const user = scratchUser();
  writeFiles(join(user.root, 'trace'), traceOf(events));
  await user.json(['import', '--trace', '../trace']);
  const exported = async (...flags) => readFileSync((await user.json(['export', ...flags])).path);
  return { ...user, exported };
}

test('the built command draws the chain to a failure in all three formats, and the whole run', async () => {
  const { exported } = await userWith(FAILING_RUN);
  const flags = [
    ['--card'],
    ['--card', 'a.png'],
    ['--card', 'a.gif'],
    ['--graph-card'],
    ['--card', 'b.svg', '--to', '8'],
  ];
  const [svg, png, gif, graph, later] = await Promise.all(flags.map((each) => exported(...each)));

  expect(String(svg)).toContain(`herdlens graph ${TRACE_ID} --to 13`);
  expect(String(svg)).toContain('failure of echo x &#62; src/a.ts &#38;&#38; npm test');
  expect(String(svg).match(/stroke-dasharray/g)).toHaveLength(2);
  expect(String(svg)).toContain('exit 1');
  expect(String(later)).toMatch(/It failed.*The model answered/s);
  expect(`${svg}${later}`).not.toContain('private');
  expect([png.toString('latin1', 1, 4), png.readUInt32BE(16)]).toEqual(['PNG', 2000]);
  expect(gif.toString('latin1', 0, 6)).toBe('GIF89a');
  // A graphic control block opens each frame.
  expect(gif.toString('latin1').split('\x21\xf9\x04').length - 1).toBe(3);
  expect(String(graph)).toContain('15 events, and the chain to shell.result 13');
}, 180_000);

test('a run with nothing to explain has no chain card, but its HTML says what it holds', async () => {
  const user = await userWith(FAILING_RUN.slice(0, 4));
  const [card, wrong, html] = await Promise.all([
    user.json(['export', '--card']),
    user.json(['export', '--graph-card', 'a.jpg']),
    user.run(['export', '-o', 'out/bug.html']),
  ]);

  expect([card.error.code, wrong.error.code]).toEqual(['nothing-to-explain', 'usage']);
  expect(existsSync(join(user.cwd, 'chain.svg'))).toBe(false);
  expect(html.stderr).toMatch(/Writing run_\w+ to .*bug.html: .*4 events, 0 secrets redacted, recorded in \/app/);
  expect(readFileSync(join(user.cwd, 'out/bug.html'), 'utf8')).toContain('Mend the test.');
});

test("a card has the prompt and the error only if asked, however many steps lie between, and no path of the user's home", async () => {
  const store = scratchStore();
  const run = seedRun(store, { cwd: '/home/ada/shop', env: { HOME: '/home/ada' } });
  let input = [{ role: 'user', blocks: [{ type: 'text', text: 'Mend the till' }] }];
  for (let step = 0; step < 12; step++) {
    run.turn({ input, reply: bash(`toolu_${step}`, `cat ${step}`) });
    input = result(`toolu_${step}`, 'private');
  }
  run.turn({ input, reply: bash('toolu_last', 'node /home/ada/shop/till.js') });
  run.turn({ input: result('toolu_last', 'Exit code 1\nNo /home/ada/.tillrc', true) });
  const onNotice = vi.fn();
  async function draw(content) {
    const options = { form: 'card', path: 'a.svg', cwd: scratchDir(), content, onNotice };
    return readFileSync((await exportRun(store, getRun(store, run.id), options)).path, 'utf8');
  }
  const plain = await draw(false);
  expect(plain).not.toMatch(/Mend the till|tillrc|private/);
  expect(plain).toMatch(/The user asked.*\n.*>left out<[\s\S]*It failed.*\n.*>left out</);
  expect(onNotice.mock.lastCall[0]).toMatch(/source code, so look at it before you post it/);
  const svg = await draw(true);
  expect(svg).toMatch(/failure of node till\.js.*Mend the till.*5 more steps.*cat 5.*It failed.*No ~\/\.tillrc/s);
  expect(svg).not.toMatch(/\/ada|private|tool_use|left out/);
});

test('a comparison shows pass rates, and never an unknown cost as a number', () => {
  const figures = { runId: 'run_1', inputTokens: 1200, outputTokens: 80, wallMs: 4000, insertions: 3, deletions: 1 };
  const fork = (model, verdict, costUsd) => ({
    ...figures,
    model,
    verdict,
    costUsd,
    confidence: costUsd ? 'exact' : 'unknown',
  });
  const svg = compareCard({
    parent: 'run_0',
    fromSeq: 12,
    verify: 'npm test',
    results: [fork('a', 'pass', 0.1), fork('a', 'fail', 0.3), fork('b', 'pass', null), fork('b', 'pass', null)],
    models: [
      { model: 'a', passed: 1, failed: 1 },
      { model: 'b', passed: 2, failed: 0 },
    ],
  }).draw();

  expect(svg).toMatch(/3 of 4 forks passed[\s\S]*1\/2[\s\S]*\$0\.20[\s\S]*✓ 2\/2[\s\S]*>—</);
  expect(svg).toContain("herdlens compare run_0 --from 12 --models a,b --repeat 2 --verify 'npm test'");
});

test('any recorded text stays text on a card', () => {
  const unit = fc.oneof(fc.constantFrom('<', '>', '&', '\0', '\uFFFF', '\uD800'), fc.string({ unit: 'binary' }));
  const property = fc.property(fc.string({ unit }), (words) => {
    expect(text(0, 0, `x${words}`)).toMatch(/^<text [^<>]*>(?:[^<>&\p{Cc}\p{Cs}\uFFFE\uFFFF]|&#\d+;)+<\/text>$/u);
  });
  fc.assert(property, { seed: 8 });
});
