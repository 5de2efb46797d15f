import { Command } from 'commander';
import { findHome } from '../../../../server/config/home.ts';
import { plural, shellQuote } from '../../../../server/model/format.ts';
import { type Attached, attach } from '../../../runs/attach.ts';
import { examples, wholeNumber } from '../../arguments.ts';
import { type CommonFlags, notice, report } from '../../output.ts';

interface Flags extends CommonFlags {
  for: string;
  port?: number;
}

function renderInstructions(agent: string, { runId, env, args }: Omit<Attached, 'close'>): string[] {
  return [
    `# Recording ${runId} until Ctrl-C. Where the agent will run, paste:`,
    ...Object.entries(env).map(([name, value = '']) => `export ${name}=${shellQuote(value)}`),
    ...(args.length > 0 ? [shellQuote(agent, ...args)] : []),
  ];
}

export const command = new Command('attach')
  .description('keep a recorder open for an agent that you start yourself')
  .option('--for <agent>', 'the agent that will call it', 'exec')
  .option('--port <port>', 'the port to listen on (default: any free one)', wholeNumber(0, 65_535))
  .addHelpText('after', examples('attach --for claude', 'attach --for codex --port 8801 --json'))
  .action(async (flags: Flags) => {
    const stopped = new Promise((resolve) => {
      for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
    });
    const { close, ...attached } = await attach({
      agent: flags.for,
      port: flags.port,
      cwd: process.cwd(),
      env: process.env,
      home: findHome(),
    });
    report(flags, attached, (result) => renderInstructions(flags.for, result));
    await stopped;
    const { turns, notices } = await close();
    for (const text of notices) notice(`herdlens: ${text}`);
    notice(`herdlens: recorded ${plural(turns, 'turn')} as ${attached.runId}.`);
  });
