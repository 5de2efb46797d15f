// Interactive sessions of the real Pi and Gemini CLI. With HERDLENS_TEST_FIXTURES set to a folder, their files are
// copied there, as those in fixtures/sessions were.
import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { GEMINI, OLD_PI, PI } from '#test/agents/more/pi-and-gemini.ts';
import { agentUser } from '#test/agents/more/scenario.ts';
import { openShell } from '#test/support/tmux.ts';

const USAGE = { input: 1000, cacheRead: 20_000, output: 50 };
const PACKAGES = resolve(import.meta.dirname, '../agents/node_modules');

/** A shell of the agent's user. `work` gives it a task, a subagent, a refusal and an interruption. */
async function interactive(agent, subagentCall) {
  let steps = [];
  const child = [{ shell: 'echo child > child.txt' }, { text: 'Wrote child.txt.' }];
  const user = await agentUser(agent, ({ kind, tools, index }) => {
    if (tools.length === 0) return agent === GEMINI ? undefined : { text: 'A summary.', usage: USAGE };
    return { ...(kind === 'child' ? child[index] : steps.shift()), usage: USAGE };
  });
  const shell = await openShell(user);
  const file = join(user.cwd, 'tax.txt');

  async function ask(prompt, ...answers) {
    steps = [...answers];
    await shell.type(prompt);
    await shell.sees(answers.at(-1).text ?? /rror/);
    await sleep(1000);
  }
  async function work() {
    const read = { thinking: 'The rate comes first.', tool: agent.read(file) };
    const edit = { text: 'Editing.', tool: agent.edit(file, '0.195', '0.2') };
    await ask('Round the tax', read, edit, { shell: 'npm test' }, { text: 'Rounded. All tests pass.' });
    await ask('Delegate it', subagentCall, { text: 'Delegated.' });
    await ask('Get refused', { status: 400 });
    steps = [{ shell: 'touch started; sleep 60' }];
    await shell.type('Wait a while');
    await vi.waitFor(() => statSync(join(user.cwd, 'started')), 30_000);
    await sleep(1000);
    await shell.press('Escape');
    await shell.sees(/aborted|cancelled/i);
    await sleep(1000);
  }
  const answered = () => user.provider.requests.filter(({ status }) => status === 200);
  return { ...user, ...shell, ask, work, answered };
}

/** Leaves out the vendors' prompts and tool descriptions, and Gemini CLI's copies of its screen. */
function withoutPrompts(key, value) {
  if (['sections', 'toolsAdded', 'systemMessage', 'resultDisplay'].includes(key)) return undefined;
  if (key === 'description' && this.status === 'scheduled') return undefined;
  return value?.startsWith?.('<session_context>') ? '<session_context></session_context>' : value;
}

/** With paths that are the same on any machine. */
function saveFixture({ userHome, cwd }, folder, name) {
  const fixtures = process.env.HERDLENS_TEST_FIXTURES;
  if (!fixtures) return;
  const cleaned = (line) => JSON.stringify(JSON.parse(line), withoutPrompts);
  const slug = (path) => path.slice(1).replaceAll('/', '-');
  const moved = (text) =>
    text.replaceAll(cwd, '/srv/shop').replaceAll(slug(cwd), 'srv-shop').replaceAll(userHome, '/home/user');
  for (const path of readdirSync(join(userHome, folder), { recursive: true })) {
    if (!/\.jsonl$|\.project_root$/.test(path)) continue;
    const text = readFileSync(join(userHome, folder, path), 'utf8');
    const target = join(fixtures, name, folder, moved(path));
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, moved(path.endsWith('.jsonl') ? text.replace(/.+/g, cleaned) : text));
  }
}

test.for([
  ['pi-1.11', PI, '@earendil-works'],
  ['pi-0.73', OLD_PI, '@mariozechner'],
])('%s: subagents, compactions, clones and failures are each counted once', async ([name, agent, scope]) => {
  const task = { agent: 'helper', task: '[stand-in child task] Write child.txt.' };
  const session = await interactive(agent, { tool: { name: 'subagent', input: task } });
  const folder = join(session.userHome, '.pi/agent');
  const example = join(PACKAGES, scope, 'pi-coding-agent/examples/extensions/subagent');
  cpSync(example, join(folder, 'extensions/subagent'), { recursive: true });
  mkdirSync(join(folder, 'agents'));
  writeFileSync(join(folder, 'agents/helper.md'), '---\nname: helper\ndescription: Helps.\n---\nHelp.\n');

  await session.type('pi');
  await session.sees('claude-sonnet');
  await session.work();
  await session.type('!echo by hand');
  await session.type('/name Tax work');
  await session.type('/compact');
  await session.sees(/Compacted from/i);
  await session.ask('Go on', { text: 'Went on.' });
  await session.type('/clone');
  await session.sees(/Cloned/i);
  await session.ask('Try another way', { text: 'Tried it.' });
  saveFixture(session, '.pi/agent/sessions', name);

  // The older package keeps no usage of a compaction.
  const counted = session.answered().filter(({ body }) => agent === PI || body.tools?.length);
  expect((await session.json(['usage'])).totals.cacheRead).toBe(counted.length * USAGE.cacheRead);
  // ccusage counts only the 9 main calls.
  expect((await session.ccusage()).cacheRead).toBe(9 * USAGE.cacheRead);
});

test('Gemini CLI: subagents, compactions, resumed sessions and failures are each counted once', async () => {
  const session = await interactive(GEMINI, { subagent: 'Write child.txt.' });
  await session.type('gemini --yolo');
  await session.sees('Type your message');
  await session.work();
  await session.type('/compress');
  await session.sees(/compress(ed|ion)/i);
  await session.ask('Go on', { text: 'Went on.' });
  await session.type('/quit');
  await session.sees(/shell> *$/m);
  await session.type('clear; gemini --yolo --resume latest');
  await session.sees('Type your message');
  // On a busy machine, it may drop an Enter that comes just after it has resumed.
  await sleep(5000);
  await session.ask('Try another way', { text: 'Tried it.' });
  saveFixture(session, '.gemini/tmp', 'gemini-0.72');

  // It keeps no usage of a side call.
  const counted = session.answered().filter(({ kind }) => kind !== 'side');
  expect((await session.json(['usage'])).totals.cacheRead).toBe(counted.length * USAGE.cacheRead);
  expect((await session.ccusage()).cacheRead).toBe(counted.length * USAGE.cacheRead);
});
