import fc from 'fast-check';
import { expect, test } from 'vitest';
import { unwrapShell } from '#server/agents/claude/shell.ts';
import { stepPage } from '#server/hub/views/runs.ts';
import { getRun } from '#server/store/runs.ts';
import { listEvents } from '#src/review/events.ts';
import { graphOf } from '#src/share/graph/graph.ts';
import { exportTrace } from '#src/share/trace/export.ts';
import { importTrace } from '#src/share/trace/import.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { TRACE_ID, traceOf } from '#test/support/traces.ts';

const inClaudeCode = (word) => `source /s.sh 2>/dev/null || true && eval ${word} < /dev/null && pwd -P >| /tmp/c-cwd`;
const shell = (argv, payload) => [
  ['shell.exec', { argv }],
  ['shell.result', { exit_code: 0 }, { payload }],
];
const mcp = (type, server, message) => [type, { server, method: 'tools/call', id: 1 }, { payload: message }];
const call = (attrs) => ['net.response', { method: 'GET', ...attrs }];

const CASES = [
  [shell(['bash', '-c', inClaudeCode('ls')]), ['ls', /^ls · /]],
  [shell(['bash', '-O', 'extglob', '-c', 'builtin eval "$__grok_user_cmd" 2>&1', '--', 'make']), ['make', /^make · /]],
  [shell(['bash', '-lc', String.raw`source ~/.bashrc; env -0; printf '\x01'`], 'MINE=1'), [/set-up$/, /set-up · /]],
  [shell(['sh', '-c', 'npm test']), ['npm test', /^npm test · /]],
  [shell(['sh', 'a b.sh']), ["sh 'a b.sh'", /^sh 'a b.sh' · /]],
  [
    [
      mcp('mcp.request', 'a', { params: { name: 'find' } }),
      mcp('mcp.request', 'b', { params: { name: 'save' } }),
      mcp('mcp.response', 'a', { error: { message: 'Bad' } }),
      mcp('mcp.response', 'b', { result: { isError: true, content: [{ text: 'Full' }] } }),
    ],
    ['tools/call · find', 'tools/call · save', '✗ tools/call · find · Bad', '✗ tools/call · save · Full'],
  ],
  [[call({ path: '/via/a.test/broken', status: 500 })], ['✗ a.test/broken · 500']],
  [[call({ host: 'b.test', path: '/v1/models', status: 404 })], ['b.test/v1/models · 404']],
];

test('a row says what its command or call was, alike in the dashboard, in `events` and in the graph', async () => {
  const store = scratchStore();
  await importTrace(store, traceOf(CASES.flatMap(([events]) => events)), { cwd: '/' });
  const run = getRun(store, TRACE_ID);
  const { events } = listEvents(store, TRACE_ID);
  // A page of one has no answer beside its request.
  const paged = events.flatMap(({ seq }) => stepPage(store, TRACE_ID, seq - 1, 1).items);

  const expected = CASES.flatMap(([, rows]) => rows).map((row) => (row.test ? expect.stringMatching(row) : row));
  for (const rows of [events, paged, graphOf(store, run).nodes]) {
    expect(rows.slice(1).map(({ detail, failed }) => (failed ? `✗ ${detail}` : detail))).toEqual(expected);
  }
  expect(String(Buffer.concat([...(await exportTrace(store, run)).values()]))).not.toContain('MINE=1');
});

test("any command comes out of Claude Code's wrapper as it went in", () => {
  const parts = fc.constantFrom("'", '"', '\\', '\n', '$x', ' && eval ', ' < /dev/null', ' && pwd -P >| x', 'a');
  const property = fc.property(fc.array(parts), (some) => {
    const command = some.join('');
    expect(unwrapShell(['bash', '-c', inClaudeCode(`'${command.replaceAll("'", `'"'"'`)}'`)])).toEqual({ command });
  });
  fc.assert(property, { seed: 41 });
});
