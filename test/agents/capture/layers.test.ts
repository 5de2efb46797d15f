import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { agentEnv } from '../../support/agent-env.ts';
import { recordingUser } from '../../support/capture.ts';
import { HERDLENS } from '../../support/cli.ts';

async function userOf(agent, script) {
  const user = await recordingUser({ script });
  const { argv, env } = agentEnv({ agent, home: user.userHome, cwd: user.cwd, prompt: 'Do it' });
  // Our own MCP server will do as the user's.
  const notes = { command: process.execPath, args: [HERDLENS, 'mcp'], env: { HERDLENS_HOME: user.home.dataDir } };
  user.write('mcp.json', { mcpServers: { notes } });
  return { ...user, args: argv.slice(1), options: { env } };
}

test.each(['claude', 'codex'])('%s is recorded and replayed with its shell and its MCP server', async (agent) => {
  const { args, options, ...user } = await userOf(agent, 'edit');
  const recorded = await user.record([agent, '--mcp-config', 'mcp.json', '--', ...args], options);
  expect(recorded, recorded.printed).toMatchObject({ exitCode: 0, notices: [] });
  await user.provider.close();
  const replayed = await user.result(['replay', recorded.runId, '--yes', '--strict'], options);
  expect(replayed, JSON.stringify(replayed)).toMatchObject({ status: 0, unmatched: 0 });

  for (const { runId } of [recorded, replayed]) {
    expect(user.events(runId, 'shell.result')).toContainEqual(
      expect.objectContaining({ exitCode: 3, payload: expect.stringContaining('boom') }),
    );
    expect(user.events(runId, 'mcp.response')).toContainEqual(
      expect.objectContaining({ server: 'notes', method: 'tools/list' }),
    );
  }
});

test.each(['claude', 'codex', 'grok'])(
  "%s's two prompts are saved apart, with nothing of this machine",
  async (agent) => {
    const { options, ...user } = await userOf(agent, 'hello');
    const { prompts, error } = await user.result(['prompt', agent], options);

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
