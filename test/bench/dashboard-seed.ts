import { homeAt } from '#server/config/home.ts';
import { openStore } from '#server/store/store.ts';
import { seedRun } from '#test/support/seed.ts';

const DAY_MS = 86_400_000;
const MODELS = ['claude-sonnet-4-5', 'claude-opus-4-5', 'claude-haiku-4-5'];

function session(store, number, startedAt, turns, output = () => '38 passed') {
  const project = `/srv/project-${number % 20}`;
  const run = seedRun(store, { project, cwd: project, startedAt });
  for (let turn = 0; turn < turns; turn++) {
    const result = { type: 'tool-result', callId: `c${turn - 1}`, content: [{ type: 'text', text: output(turn) }] };
    run.turn({
      model: MODELS[number % MODELS.length],
      startedAt: startedAt + turn * 10_000,
      usage: { input: 4, cacheRead: 20_000 + turn * 50, cacheWrite5m: 50, output: 200 },
      input: [{ role: 'user', blocks: [turn === 0 ? { type: 'text', text: `Task ${number}` } : result] }],
      reply: [{ type: 'tool-call', id: `c${turn}`, name: 'Bash', input: { command: `npm test ${turn}` } }],
    });
  }
  run.end();
  return run.id;
}

/** Sessions of 100 turns, spread over the 30 days that the overview shows. */
export function seedHistory(dir, turns) {
  const store = openStore(homeAt(dir));
  const runs = turns / 100;
  for (let number = 0; number < runs; number++) {
    store.transaction(() => session(store, number, Math.round(Date.now() - 30 * DAY_MS * (1 - number / runs)), 100));
  }
  store.close();
}

/** One prompt of 2,000 turns, the last of which brings a coloured result of 5 MB. */
export function seedLongSession(dir) {
  const store = openStore(homeAt(dir));
  const log = Array.from(
    { length: 62_000 },
    (_, line) => `\x1b[32m${line}\x1b[0m ${'compiled a module with no warning '.repeat(2)}`,
  );
  const output = (turn) => (turn === 1999 ? log.join('\n') : '38 passed');
  const id = store.transaction(() => session(store, 0, Date.now() - DAY_MS, 2000, output));
  store.close();
  return id;
}
