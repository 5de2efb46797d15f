// One task, done by a real agent with no recorder, and all that herdlens must then make of the agent's own files.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { selectToolCalls } from '#server/store/tool-calls.ts';
import { agentEnv } from '#test/support/agent-env.ts';
import { scratchUser } from '#test/support/cli.ts';
import { startProvider } from '#test/support/provider.ts';
import { scratchStore } from '#test/support/scratch.ts';

interface ToolCall {
  name: string;
  input: object;
}

export interface ScenarioAgent {
  /** Its name in herdlens and in ccusage. */
  id: string;
  /** Its name in `agentEnv`, where that is another. */
  setup?: string;
  /** The arguments that make it headless, which a prompt follows. */
  headless: string[];
  read(path: string): ToolCall;
  edit(path: string, from: string, to: string): ToolCall;
  /** For an agent that changes a prompt which it is given as an argument. */
  asSent?(prompt: string): string;
  /** For an agent that speaks an API of its own. */
  startProvider?: typeof startProvider;
}

const PROMPT = 'Round the tax to cents';
const REPLY = 'Rounded the tax. All tests pass.';
const FAILING_TEST = 'echo "1 failed: off by $((1+1)) cents"; exit 3';
const USAGE = { input: 1000, cacheRead: 20_000, output: 50 };

function* stringsIn(value) {
  if (typeof value === 'string') yield value;
  else for (const inner of Object.values(value ?? {})) yield* stringsIn(inner);
}

/** A user who has the agent, a project whose test fails, and a stand-in provider that follows `script`. */
export async function agentUser(agent: ScenarioAgent, script) {
  const provider = await (agent.startProvider ?? startProvider)({ script });
  onTestFinished(provider.close);
  const user = scratchUser();
  const { userHome: home, cwd } = user;
  const setup = (options) => agentEnv({ agent: agent.setup ?? agent.id, home, cwd, baseUrl: provider.url, ...options });
  Object.assign(user.env, setup({ interactive: true }).env);
  writeFileSync(join(cwd, 'tax.txt'), 'rate 0.195\n');
  writeFileSync(join(cwd, 'package.json'), JSON.stringify({ scripts: { test: FAILING_TEST } }));

  const run = (program: string, args: string[]) =>
    execa(program, args, { cwd, env: user.env, extendEnv: false, stdin: 'ignore' });
  /** Runs the agent itself, with no recorder. */
  const ask = (prompt: string, ...args: string[]) => run(agent.id, [...args, ...agent.headless, prompt]);
  /** The token counts that ccusage reads from the same files, under herdlens's names. */
  async function ccusage() {
    const { totals } = JSON.parse((await run('ccusage', [agent.id, 'daily', '--json', '--offline'])).stdout);
    return { input: totals.inputTokens, cacheRead: totals.cacheReadTokens, output: totals.outputTokens };
  }
  return { ...user, provider, ask, ccusage };
}

/** Starts the agent twice: for the task, and to take it over. Returns the user, for checks of the agent's own. */
export async function checkUnrecordedTask(agent: ScenarioAgent) {
  const script = [];
  const user = await agentUser(agent, script);
  const file = join(user.cwd, 'tax.txt');
  const steps = [{ tool: agent.read(file) }, { tool: agent.edit(file, '0.195', '0.2') }, { shell: 'npm test' }];
  script.push(...[...steps, { text: REPLY }].map((step) => ({ ...step, usage: USAGE })));
  await user.ask(PROMPT);
  expect(readFileSync(file, 'utf8')).toBe('rate 0.2\n');

  // No `import` comes first.
  const { totals } = await user.json(['usage']);
  expect(totals).toMatchObject({ cacheRead: 4 * USAGE.cacheRead, confidence: 'exact', ...(await user.ccusage()) });

  const shown = await user.json(['show', 'last']);
  const prompt = { text: PROMPT, reply: REPLY, outcome: 'answered', tests: { command: 'npm test', passed: false } };
  expect(shown).toMatchObject({ agent: agent.id, cwd: user.cwd, prompts: [prompt] });
  expect(shown.prompts[0].unverified).toContain('npm test');
  expect(shown.prompts[0].files.map(({ path }) => path)).toEqual(['tax.txt']);
  expect(selectToolCalls(scratchStore(user.home), 'ORDER BY seq')).toMatchObject([
    { kind: 'read', summary: expect.stringContaining('tax.txt'), result: { status: 'ok' } },
    { kind: 'edit', summary: expect.stringContaining('tax.txt'), result: { status: 'ok' } },
    { kind: 'shell', summary: 'npm test', result: { status: 'failed', exitCode: 3 } },
  ]);
  expect((await user.json(['recap', '--all'])).runs).toMatchObject([{ agent: agent.id, prompts: [prompt] }]);
  expect((await user.json(['search', 'off by 2 cents'])).hits).toMatchObject([{ runId: shown.runId }]);

  const { brief } = await user.json(['handoff', '--print']);
  for (const part of [PROMPT, REPLY, 'off by 2 cents']) expect(brief).toContain(part);
  script.splice(0, script.length, { text: 'Taken over.' });
  user.provider.requests.length = 0;
  const { exitCode } = await user.json(['handoff', '--to', agent.id, '--', ...agent.headless]);
  const sent = [...stringsIn(user.provider.requests.map(({ body }) => body))];
  expect([exitCode, sent.some((text) => text.includes(agent.asSent?.(brief) ?? brief))]).toEqual([0, true]);
  return user;
}
