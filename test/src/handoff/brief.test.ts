import { expect, test, vi } from 'vitest';
import { promptSpans } from '#server/prompts/spans.ts';
import { getRun } from '#server/store/runs.ts';
import { noteTake, noteTakeReversal } from '#server/store/takes.ts';
import { noteUndo } from '#server/store/undone-prompts.ts';
import { BRIEF_BYTES, renderBrief } from '#src/handoff/brief.ts';
import { briefOf } from '#src/handoff/handoff.ts';
import { promptedRun } from '#test/support/prompts.ts';
import { scratchStore } from '#test/support/scratch.ts';

const words = (text) => ({ type: 'text', text });
const brief = (store, { id }) => briefOf(store, getRun(store, id));
const sectionOf = (text, title) => text.split('\n## ').find((part) => part.startsWith(title));

/** A prompt whose calls are `[name, input, output, isError]`, and whose last request ends as `ending` says. */
function work(run, text, calls, ending = { reply: [words('Done.')] }) {
  let input = [{ role: 'user', blocks: [words(text)] }];
  for (const [index, [name, given, output = 'ok', isError = false]] of calls.entries()) {
    const id = `${text} ${index}`;
    run.turn({ input, reply: [{ type: 'tool-call', id, name, input: given }], stopReason: 'tool_use' });
    input = [{ role: 'user', blocks: [{ type: 'tool-result', callId: id, content: [words(output)], isError }] }];
  }
  run.turn({ input, ...ending });
}

test('the brief has the prompts, the answers, the files, the failure, and what a full quota cut short', () => {
  const store = scratchStore();
  const run = promptedRun(store, { branch: 'fix-cart' });
  work(run, 'Fix the cart', [['Edit', { file_path: '/srv/shop/src/cart.ts' }]]);
  const calls = [
    ['Bash', { command: 'npm test' }, 'Exit code 1\nexpected 3, got 4', true],
    ['Bash', { command: 'npm run lint' }, 'Exit code 2\nno semicolon', true],
    ['Bash', { command: 'npm run lint' }],
    ['Bash', { command: 'grep -r total src' }, 'Exit code 1\n', true],
  ];
  work(run, 'Now the totals\n## and tax', calls, { outcome: 'error', status: 429, error: 'Usage limit reached' });

  const text = brief(store, run);
  expect(text).toMatch(/^Take over from Claude Code: Now the totals ## and tax\n\n.*on the branch fix-cart/);
  expect(text).toContain('1.\n> Fix the cart\n\n2.\n> Now the totals\n> ## and tax');
  expect(text).toContain('To prompt 1:\n> Done.');
  expect(sectionOf(text, 'Files')).toContain('- src/cart.ts\n');
  expect(sectionOf(text, 'The last command')).toMatch(/ {4}npm test\n.*exit code 1:\n\n {4}expected 3, got 4/s);
  expect(sectionOf(text, 'What was')).toMatch(
    /\(Usage limit reached\) while working on prompt 2.*Bash\(npm test\): failed/s,
  );
});

test('a prompt that the user undid is marked, and the new agent is not told to finish it', () => {
  const store = scratchStore();
  const run = promptedRun(store);
  work(run, 'Fix the cart', [['Edit', { file_path: '/srv/shop/cart.ts' }]]);
  work(run, 'Drop the tax', [['Edit', { file_path: '/srv/shop/tax.ts' }]], { outcome: 'error', status: 429 });
  noteUndo(store, run.id, { id: 'undo_1', prompt: 2, isUndone: true });

  const text = brief(store, run);
  expect(text).toMatch(/do not make them again.*1\.\n> Fix the cart\n\n2\. \(undone\)\n> Drop the tax/s);
  expect(sectionOf(text, 'Files')).toBe('Files that it changed\n\n- cart.ts\n');
  expect(sectionOf(text, 'What was')).toContain('The user undid prompt 2. Ask what to do next.');
});

test('the heading names no undone prompt, through any number of hand-offs, and is all of the title', () => {
  const store = scratchStore();
  const heading = (run) => brief(store, run).split('\n')[0];
  const takeOver = (from, fields = { parent: { runId: from.id, seq: null, model: null } }) => {
    const next = promptedRun(store, { agent: 'codex', startedAt: Date.now() + 60_000, ...fields });
    next.prompt(brief(store, from), 'I have taken over.');
    return next;
  };
  const run = promptedRun(store);
  work(run, 'Drop the importer', [['Edit', { file_path: '/srv/shop/importer.ts' }]]);
  noteUndo(store, run.id, { id: 'undo_1', prompt: 1, isUndone: true });
  expect([heading(run), heading(takeOver(run))]).toEqual(['Take over from Claude Code', 'Take over from Codex']);

  work(run, 'Add tax', [], { outcome: 'error', status: 429 });
  const [recorded, pasted] = [takeOver(run), takeOver(run, { kind: 'transcript' })];
  expect(getRun(store, pasted.id).title).toBe('Take over from Claude Code: Add tax');
  expect([recorded, pasted].map(heading)).toEqual(['Take over from Codex: Add tax', 'Take over from Codex: Add tax']);
});

test('the heading names the prompt that was cut short, also after a bare "continue"', () => {
  const store = scratchStore();
  const run = promptedRun(store);
  const heading = () => brief(store, run).split('\n')[0];
  work(run, 'Drop the importer', [['Edit', { file_path: '/srv/shop/importer.ts' }]]);
  noteUndo(store, run.id, { id: 'undo_1', prompt: 1, isUndone: true });
  work(run, 'Write notes', []);
  expect(heading()).toBe('Take over from Claude Code: Write notes');
  for (const text of ['Add tax', 'Continue.']) {
    work(run, text, [], { outcome: 'error', status: 429 });
    expect(heading()).toBe('Take over from Claude Code: Add tax');
  }
});

test('after a take, the attempt that it replaced is not told as current', () => {
  const store = scratchStore();
  const run = promptedRun(store);
  work(run, 'Fix the cart', [], { reply: [words('Fixed.')] });
  work(run, 'Add tax', [['Bash', { command: 'npm test' }, 'Broken', true]], { reply: [words('I used floats.')] });
  const before = brief(store, run);
  expect(before).toMatch(/I used floats.*Broken/s);
  const { seq } = promptSpans(store, run.id)[1];
  noteTake(store, run.id, { forkIds: ['run_2'], seq, at: Date.now() * 2, paths: ['cents.ts'], undoIds: ['undo_1'] });

  const text = brief(store, run);
  expect(text).toMatch(/1\.\n> Fix the cart\n\n2\. \(replaced\)\n> Add tax.*Fixed\..*- cents\.ts/s);
  expect(text).not.toMatch(/I used floats|Broken/);
  expect(sectionOf(text, 'What was')).toContain('The user took another attempt at prompt 2.');

  noteTakeReversal(store, run.id, 'undo_2', 'undo_1');
  expect(brief(store, run)).toBe(before);
});

const todo = (content, status) => ({ content, status });
const steps = [
  { step: 'Parse', status: 'completed' },
  { step: 'Print {it}', status: 'in_progress' },
];

test.for(
  [
    [
      ['TodoWrite', { todos: [todo('Old', 'pending')] }],
      ['TodoWrite', { todos: [todo('Parse', 'completed'), todo('Print {it}', 'in_progress')] }],
    ],
    [
      ...['Parse', 'Print {it}', 'Old'].map((subject, at) => [
        'TaskCreate',
        { subject },
        `Task #${at + 4} created successfully: ${subject}`,
      ]),
      ...['completed', 'in_progress', 'deleted'].map((status, at) => ['TaskUpdate', { taskId: `${at + 4}`, status }]),
      ['TaskUpdate', { taskId: '5', status: 'completed' }, 'Blocked by a hook', true],
    ],
    [['update_plan', { plan: steps }]],
    [
      [
        'exec',
        `await tools.update_plan({plan: [{step: 'Parse', status: 'completed'}, {status: "in_progress", step: "Print {it}"}]});`,
      ],
    ],
    [
      [
        'todo_write',
        {
          todos: [
            { id: 'a', ...todo('Parse', 'pending') },
            { id: 'b', ...todo('Print {it}', 'in_progress') },
          ],
        },
      ],
      ['todo_write', { todos: [{ id: 'a', content: null, status: 'completed' }] }],
    ],
  ].map((calls) => ({ tool: calls[0][0], calls })),
)('the to-do list is as $tool last left it', ({ calls }) => {
  const store = scratchStore();
  const run = promptedRun(store);
  work(run, 'Go', calls);
  expect(sectionOf(brief(store, run), 'Its to-do')).toBe(
    'Its to-do list\n\n- [x] Parse\n- [ ] (in progress) Print {it}\n',
  );
});

test('the plan is the last that was proposed and not refused', () => {
  const store = scratchStore();
  const run = promptedRun(store);
  run.prompt('Plan it', '<proposed_plan>\nFirst idea\n</proposed_plan>');
  expect(sectionOf(brief(store, run), 'The last plan')).toContain('> First idea');
  work(run, 'Again', [
    ['ExitPlanMode', {}, 'User has approved your plan.\n\n## Approved Plan:\nSecond idea'],
    ['ExitPlanMode', { plan: 'Third idea' }, "The user doesn't want to proceed with this tool use.", true],
  ]);
  expect(sectionOf(brief(store, run), 'The last plan')).toMatch(/> Second idea\n$/);
});

test('a task keeps its prompts through a resumed session and a second hand-off, with no brief inside the brief', () => {
  const store = scratchStore();
  const at = (minutes) => ({ startedAt: Date.now() - minutes * 60_000 });
  const plain = promptedRun(store, { kind: 'transcript', ...at(40) });
  plain.prompt('One', 'Did one.', { sessionId: 'resumed' });
  const first = promptedRun(store, at(30));
  first.prompt('Two', undefined, { sessionId: 'resumed' });
  const second = promptedRun(store, { agent: 'codex', parent: { runId: first.id, seq: null, model: null }, ...at(20) });
  second.prompt(brief(store, first), 'Did two.');
  second.prompt('Three', 'Did three.');
  first.prompt('Said to the old agent afterwards', 'Yes.', { sessionId: 'resumed', ...at(10) });

  const text = brief(store, second);
  expect(sectionOf(text, "The user's")).toMatch(/first\n\n1.\n> One\n\n2.\n> Two\n\n3.\n> Three\n$/);
  expect(text).toContain('To prompt 2:\n> Did two.');
});

test('a secret that only this environment knows is removed too, and no file is attached by an @', () => {
  const store = scratchStore();
  const run = promptedRun(store);
  run.prompt('Log in with plum-wombat-orchard, see @.env, and mail a@b.c\0\x1b[2J', 'Done.');
  vi.stubEnv('DEPLOY_TOKEN', 'plum-wombat-orchard');
  const text = brief(store, run);
  vi.unstubAllEnvs();
  expect(text).toMatch(/> Log in with <secret:\w+:\w+>, see ＠\.env, and mail a＠b\.c\n/);
  expect(text).not.toContain('plum-wombat');
});

test('any task fits the budget, keeps its first and last prompt, and keeps all of up to 80', () => {
  let seed = 17;
  const below = (limit) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % limit;
  };
  const PIECES = ['word ', '\n', '日本語', '😀', ' @file', '\x1b[31m', '\0', '\r\n', '## '];
  const text = (most) => Array.from({ length: below(most) + 1 }, () => PIECES[below(PIECES.length)]).join('');
  const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
  for (const count of [1, 2, 3, 10, 40, 80, 200, 1000, 5000]) {
    const size = count > 100 ? 200 : 5000;
    const rendered = renderBrief({
      ...{ runId: 'run_1', agent: text(99), branch: text(99), hasUnseenCommands: true },
      prompts: many(count, (n) => ({
        text: `#${n}# ${text(size)}`,
        reply: text(size),
        outcome: 'error',
        error: text(99),
        unverified: text(99),
      })),
      plan: { text: text(5000), todos: many(99, () => ({ text: text(99), status: 'pending' })) },
      files: many(500, () => ({ path: text(40), isDeleted: true })),
      failure: { command: text(5000), exitCode: 1, output: text(5000) },
      lastCalls: many(6, () => ({ call: text(99), status: null })),
    });
    expect(Buffer.byteLength(rendered)).toBeLessThanOrEqual(BRIEF_BYTES);
    expect(rendered.match(/.{0,9}(?:[^\P{Cc}\n]|\p{Cs}|\uFFFD|@)/u)?.[0]).toBeUndefined();
    const kept = new Set(rendered.match(/(?<=^> #)\d+(?=#)/gm));
    expect([kept.has('0'), kept.has(`${count - 1}`)]).toEqual([true, true]);
    expect(kept.size + Number(/\(([\d,]+) prompts? left out/.exec(rendered)?.[1].replace(',', '') ?? 0)).toBe(count);
    if (count <= 80) expect(kept.size).toBe(count);
  }
});
