import { stripVTControlCharacters } from 'node:util';
import { Chalk } from 'chalk';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { formatSpend } from '#server/model/cost.ts';
import { wrap } from '#src/terminal/layout.ts';
import { renderPicker } from '#src/terminal/picker.ts';
import { paint } from '#src/terminal/screen.ts';
import { layOut } from '#src/tui/mission-control/render.ts';
import { paneOf, UNLINKED } from '#test/server/signals/panes.ts';
import { emulator } from './terminal.ts';

const NOW = 1e12;
const COLOUR = new RegExp(`${'\x1b'}\\[[\\d;]*m`, 'g');
const WORDS = ['npm', 'test', ' ', ' ', '日本語のテスト', '🚀', 'é', 'src/a/very/long/path/to/a/file.ts'];
const CODES = ['\x1b[2J', '\x1b]0;owned\x07', '\x1b[41m', '\x9b2J', '\r\n', '\t', '\u202e'];
const ACTIONS = ['focus', 'dashboard', 'fork', 'relaunch'].map((hint) => ({ key: hint[0], hint, help: hint }));

const text = fc.array(fc.constantFrom(...WORDS, ...CODES), { maxLength: 14 }).map((parts) => parts.join(''));
const spend = fc.record({
  costUsd: fc.option(fc.double({ min: 0, max: 99_999, noNaN: true })),
  confidence: fc.constantFrom('exact', 'estimated', 'partial'),
});
const signal = fc.record({
  kind: fc.constantFrom('loop', 'stall', 'context'),
  severity: fc.constantFrom('info', 'warning', 'severe'),
  reason: text,
  labels: fc.array(text, { minLength: 1, maxLength: 2 }),
  since: fc.constant(NOW - 400_000),
});
const agent = fc.record({
  name: text,
  agent: fc.constantFrom('claude', 'codex', 'some-other-adapter'),
  model: fc.option(text),
  cwd: fc.option(text),
  runId: fc.constant('run_0123456789ab'),
  pane: fc.option(text.map((workspace) => paneOf('pane', UNLINKED, { workspace }))),
  link: fc.constantFrom('recorded', 'transcript', 'none'),
  state: fc.constantFrom('idle', 'working', 'blocked', 'done', 'unknown'),
  stateSince: fc.integer({ min: NOW - 9e9, max: NOW }),
  attention: fc.constantFrom('needs-you', 'watch', 'fine'),
  activity: fc.option(text),
  signals: fc.array(signal, { maxLength: 2 }),
  weather: fc.constantFrom('sunny', 'unknown'),
  context: fc.record({
    trend: fc.array(fc.option(fc.double({ min: 0, max: 12, noNaN: true })), { maxLength: 28 }),
    tokens: fc.constant(50_000),
    window: fc.record({ tokens: fc.constant(200_000), source: fc.constantFrom('known', 'assumed') }),
  }),
  spend,
  turns: fc.nat(5000),
  lastTurnAt: fc.constant(NOW),
});
const window = { minutes: 300, used: 0.71, resetsAt: NOW + 9e6, hasReset: false, fullAt: NOW + 3e6 };
const quota = text.map((account) => ({ agent: 'claude', account, windows: [window], readAt: NOW - 4e6 }));
const call = text.map((summary) => ({ name: 'Bash', summary, at: NOW, result: { status: 'failed', summary } }));
const prompt = fc.record({
  n: fc.nat(2000),
  at: fc.constant(NOW),
  text,
  reply: fc.option(text),
  outcome: fc.constantFrom('running', 'answered', 'interrupted', 'error'),
  error: text,
  costUsd: fc.constant(1.25),
  confidence: fc.constant('exact'),
  files: fc.array(fc.record({ path: text, insertions: fc.nat(), deletions: fc.nat() }), { maxLength: 2 }),
  tests: fc.option(fc.record({ command: text, passed: fc.boolean() })),
  unverified: fc.option(text),
});
const board = fc
  .record({
    agents: fc
      .array(agent, { minLength: 1, maxLength: 14 })
      .map((all) => all.map((each, at) => ({ ...each, key: `${at}` }))),
    overview: fc.record({
      today: spend,
      perHour: spend,
      quotas: fc.array(quota, { maxLength: 3 }),
      importing: fc.constantFrom(undefined, { lacks: 'usage', transcripts: 5117 }),
    }),
    problem: fc.option(text, { freq: 2 }),
    message: fc.option(fc.record({ text, isError: fc.boolean() }), { nil: undefined, freq: 2 }),
    detail: fc.record({
      calls: fc.array(call),
      prompts: fc.array(prompt, { maxLength: 2 }),
      subagents: fc.array(fc.record({ name: text, doing: text }), { maxLength: 2 }),
    }),
    mode: fc.constantFrom('list', 'list', 'list', 'search', 'detail', 'help'),
    index: fc.nat(),
  })
  .map(({ index, detail, ...rest }) => ({
    ...rest,
    ...{ now: NOW, actions: ACTIONS, hidesFine: false, query: '' },
    selection: { key: `${index % rest.agents.length}`, index: 0 },
    detail: { ...detail, cacheHit: 0.9, isSubscription: true, snoozes: [] },
  }));

const renderMissionControl = (state, frame) => layOut(state, frame).map(({ text }) => text);

function expectFit(lines, width) {
  const plain = lines.map((line) => line.replace(COLOUR, ''));
  expect(plain.join('')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
  expect(plain.filter((line) => stringWidth(line) > width)).toEqual([]);
  return plain;
}

test('at every width from 60 to 200 it fits, keeps recorded text inert, and shows the selected cost whole', async () => {
  const screen = emulator(60, 12);
  for (let width = 60; width <= 200; width++) {
    const property = fc.asyncProperty(board, fc.integer({ min: 12, max: 30 }), async (state, height) => {
      const lines = renderMissionControl(state, { width, height, chalk: new Chalk({ level: 1 }) });
      const plain = expectFit(lines, width);
      expect(lines).toHaveLength(height);

      screen.terminal.reset();
      screen.terminal.resize(width, height);
      await screen.write(paint([], lines));
      expect(screen.hasWrapped()).toBe(false);
      expect(screen.text()).toEqual(plain.map((line) => line.trimEnd()));
      if (state.mode !== 'list') return;
      expect(plain.at(-1)).toMatch(/q quit · \? help$/);
      const cost = formatSpend(state.agents[Number(state.selection.key)].spend);
      expect(screen.text().find((line) => line.startsWith(' ▶'))).toContain(` ${cost}`);
    });
    await fc.assert(property, { seed: width, numRuns: 1, endOnFailure: true });
  }
});

test('colour is only the sixteen of the theme, and without it the text is the same', () => {
  const property = fc.property(board, (state) => {
    const [plain, coloured] = [0, 3].map((level) =>
      renderMissionControl(state, { width: 100, height: 24, chalk: new Chalk({ level }) }),
    );
    expect(coloured.map((line) => stripVTControlCharacters(line))).toEqual(plain);
    const codes = new Set(
      coloured
        .join('')
        .match(COLOUR)
        .map((code) => code.slice(2, -1)),
    );
    expect(['0', '1', '2', '22', '31', '32', '33', '36', '39']).toEqual(expect.arrayContaining([...codes]));
  });
  fc.assert(property, { seed: 1, numRuns: 15 });
});

test('a short chart is not padded with marks, which stand only for turns with no sample', () => {
  const [state] = fc.sample(board, { seed: 1, numRuns: 1 });
  const agents = [{ ...state.agents[0], context: { trend: [0.1, null, 0.2] } }];
  const frame = { width: 160, height: 24, chalk: new Chalk({ level: 0 }) };
  expect(renderMissionControl({ ...state, agents, mode: 'list' }, frame).join('\n')).toContain('   ▂░▂  20%');
});

test("a stopped agent's row has the start of its error, however little room there is", () => {
  const [state] = fc.sample(board, { seed: 1, numRuns: 1 });
  const labels = [`stopped: ${'No credit is left. '.repeat(9)}`, 'stopped by an error'];
  const signals = [{ kind: 'stopped', severity: 'severe', reason: '', labels, since: NOW }];
  const agents = [{ ...state.agents[0], state: 'idle', signals }];
  const frame = { width: 100, height: 24, chalk: new Chalk({ level: 0 }) };
  expect(renderMissionControl({ ...state, agents, mode: 'list' }, frame).join('\n')).toContain('stopped: No credit');
});

test('a redraw writes only the lines that changed', async () => {
  const screen = emulator(20, 3);
  const [before, after] = [
    ['one', 'a long second', 'three'],
    ['one', 'two', 'three'],
  ];
  await screen.write(paint([], before) + paint(before, after));
  expect(screen.text()).toEqual(after);
  expect(paint(before, after)).not.toMatch(/one|three/);
  expect(paint(after, after)).toBe('');
});

test('wrapping loses no word and passes no edge', () => {
  const prose = fc.array(fc.constantFrom(...WORDS)).map((parts) => parts.join(''));
  const property = fc.property(prose, fc.integer({ min: 4, max: 60 }), (line, width) => {
    expect(expectFit(wrap(line, width), width).join('').replaceAll(' ', '')).toBe(line.replaceAll(' ', ''));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('the picker fits its frame, with the selected choice in view', () => {
  const items = fc.array(fc.record({ label: text, detail: text }), { minLength: 1, maxLength: 30 });
  const question = fc.record({
    title: text,
    lines: fc.array(text, { maxLength: 30 }),
    items,
    wrapsDetails: fc.boolean(),
  });
  const frame = fc.record({ width: fc.integer({ min: 30, max: 120 }), height: fc.integer({ min: 10, max: 30 }) });
  const property = fc.property(question, frame, fc.nat(), (asked, size, index) => {
    const state = { selected: index % asked.items.length, scrolled: index % 40 };
    const { lines } = renderPicker(asked, state, { ...size, chalk: new Chalk({ level: 1 }) });
    expect(lines.length).toBeLessThanOrEqual(size.height);
    expect(expectFit(lines, size.width).filter((line) => line.startsWith(' ▶'))).toHaveLength(1);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test('a picker that wraps its details cuts none, and a click on any line of one picks its choice', () => {
  const items = ['Tab bar line', 'Snapshots for every pane'].map((label) => ({
    label,
    detail: 'diff and undo for any agent, recorded or not',
  }));
  const frame = { width: 60, height: 12, chalk: new Chalk({ level: 0 }) };

  const { lines, choiceAt } = renderPicker(
    { title: 'Set up', items, wrapsDetails: true },
    { selected: 0, scrolled: 0 },
    frame,
  );

  expect(lines.slice(2, 4)).toEqual([
    ' ▶ Tab bar line              diff and undo for any agent,',
    '                             recorded or not',
  ]);
  expect([2, 3, 4, 5, 6].map(choiceAt)).toEqual([0, 0, 1, 1, undefined]);
});

test("the picker's text keeps its indent when it wraps", () => {
  const asked = { title: 'Hand off', lines: ['  Take over the task from the other agent'], items: [{ label: 'Yes' }] };
  const frame = { width: 30, height: 12, chalk: new Chalk({ level: 0 }) };
  expect(renderPicker(asked, { selected: 0, scrolled: 0 }, frame).lines).toEqual(
    expect.arrayContaining(['   Take over the task from', '   the other agent']),
  );
});
