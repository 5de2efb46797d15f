import { Command } from 'commander';
import { findAgent } from '#server/agents/declared.ts';
import { EXAMPLE_AGENT, LAUNCHERS } from '#server/agents/registry.ts';
import { findHome } from '#server/config/home.ts';
import type { LayerOptions } from '#src/record/layers/layers.ts';
import { record } from '#src/record/record.ts';
import type { CommonFlags } from '#src/terminal/output.ts';
import { commaList, examples } from '../../arguments.ts';
import { finishRecording, runUnrecorded } from './finish.ts';

export const command = new Command('record')
  .description('run an agent, or any command, through a recorder')
  .argument('<agent>', `${LAUNCHERS.map(({ id }) => id).join(', ')}, …, or exec or node for any command`)
  .argument('[args...]', "the agent's arguments, after --")
  .option('--no-fs', 'take no snapshots of the folder')
  .option('--no-shell', 'do not record the commands that it runs')
  .option('--no-agent-spans', 'do not record its agents, hand-offs and graph nodes')
  .option('--mcp-config <path>', 'record the stdio MCP servers in this file')
  .option('--fetch-hosts <hosts>', "also take these hosts' calls from fetch() in Node and Bun", commaList)
  .option('--tls-intercept', "read its HTTPS calls to the models' hosts")
  .option('--tls-hosts <hosts>', 'the hosts to read: a,b replaces the list, +c adds to it', commaList)
  .addHelpText(
    'after',
    examples(
      `record ${EXAMPLE_AGENT} --mcp-config .mcp.json -- -p "Fix the failing test"`,
      'record node -- node agent.js',
      'record exec --tls-intercept -- python agent.py',
    ),
  )
  .action(async (agent: string, args: string[], flags: CommonFlags & LayerOptions & { fs: boolean }) => {
    const context = { cwd: process.cwd(), env: process.env, home: findHome() };
    const found = findAgent(context.home, agent);
    const asksForLayer = flags.tlsIntercept || flags.mcpConfig || flags.fetchHosts;
    if (found.program && !found.route && !asksForLayer)
      return runUnrecorded(found, { ...context, program: found.program, args }, flags);
    const options = { ...flags, ...context, agent, args, snapshots: flags.fs };
    const recorded = await record({ ...options, forwardsSignals: true, stdio: [0, flags.json ? 2 : 1, 2] });
    finishRecording(recorded, flags);
  });
