import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agentEnv } from '#test/support/agent-env.ts';
import { recordingUser } from '#test/support/capture.ts';

async function userOf(agent, script) {
  const user = await recordingUser({ script });
  const { argv, env } = agentEnv({ agent, home: user.userHome, cwd: user.cwd, prompt: 'Do it' });
  const server = join(import.meta.dirname, 'notes-server.mjs');
  const notes = { command: process.execPath, args: [server], env: { NOTEBOOK: 'the blue book' } };
  user.write('mcp.json', { mcpServers: { notes } });
  return { ...user, args: argv.slice(1), options: { env } };
}

/** Gives the recording and its replay, once the MCP server has been heard in both. */
async function recordAndReplay({ args, options, ...user }, agent) {
  const recorded = await user.record([agent, '--mcp-config', 'mcp.json', '--', ...args], options);
  expect(recorded.exitCode, recorded.printed).toBe(0);
  await user.provider.close();
  const replayed = await user.result(['replay', recorded.runId, '--yes', '--strict'], options);
  expect(replayed, JSON.stringify(replayed)).toMatchObject({ status: 0, unmatched: 0 });
  const tools = { server: 'notes', method: 'tools/list', payload: expect.stringContaining('the blue book') };
  for (const { runId } of [recorded, replayed])
    expect(user.events(runId, 'mcp.response')).toContainEqual(expect.objectContaining(tools));
  return [recorded, replayed];
}

test("Claude Code's commands and MCP server are recorded, and again in its replay", async () => {
  const user = await userOf('claude', 'edit');
  const failure = { exitCode: 3, payload: expect.stringContaining('boom') };
  for (const { runId } of await recordAndReplay(user, 'claude'))
    expect(user.events(runId, 'shell.result')).toContainEqual(expect.objectContaining(failure));
});

test("Codex's MCP server is recorded, and the user is told that its shell is out of reach", async () => {
  const user = await userOf('codex', [{ shell: 'true' }, { text: 'Done.' }]);
  // Or Codex may finish before the server is up.
  user.args.unshift('-c', 'mcp_servers.notes.required=true');
  const [{ notices }] = await recordAndReplay(user, 'codex');
  expect(notices).toEqual([expect.stringContaining('the shell layer saw none')]);
});

test.each(['claude', 'codex', 'grok'])(
  "%s's two prompts are saved apart, with nothing of this machine",
  async (agent) => {
    const { options, ...user } = await userOf(agent, 'hello');
    const { prompts, error } = await user.result(['system-prompt', agent], options);

    expect(error).toBeUndefined();
    expect(prompts).toMatchObject([{ mode: 'headless' }, { mode: 'interactive' }]);
    const saved = prompts.map(
      ({ systemPath, toolsPath }) => readFileSync(systemPath, 'utf8') + readFileSync(toolsPath, 'utf8'),
    );
    expect(saved[0]).not.toBe(saved[1]);
    for (const { characters, tools } of prompts) expect([characters > 1000, tools > 3]).toEqual([true, true]);
    expect(saved.join()).not.toMatch(/herdlens|node_modules/);
    expect(user.provider.requests).toEqual([]);
  },
);
