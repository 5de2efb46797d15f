import { Command, Option } from 'commander';
import { agentsWith, EXAMPLE_AGENT } from '#server/agents/registry.ts';
import { findHome } from '#server/config/home.ts';
import { joinWords, oneLine, plural } from '#server/model/format.ts';
import { EXAMPLE_MODELS } from '#server/pricing/names.ts';
import { capturePrompts, type PromptOptions, type SavedPrompt } from '#src/system-prompt/save.ts';
import { type CommonFlags, report } from '#src/terminal/output.ts';
import { examples, wholeNumber } from '../../arguments.ts';

interface Flags extends CommonFlags, Pick<PromptOptions, 'model' | 'mode' | 'out'> {
  timeout?: number;
}

const KNOWN_AGENTS = agentsWith('firstRequest').map(({ id }) => id);

function renderSaved({ mode, model, characters, tools, systemPath, toolsPath }: SavedPrompt): string[] {
  const heading = `${oneLine(model)}, ${mode}: ${plural(characters, 'character')}, ${plural(tools, 'tool')}`;
  return [heading, `  ${systemPath}`, `  ${toolsPath}`];
}

export const command = new Command('system-prompt')
  .description("save an agent's system prompt and tools, with no call to a provider")
  .argument('<agent>', joinWords(KNOWN_AGENTS, 'or'))
  .argument('[args...]', 'for other agents: the arguments that make it send one prompt, after --')
  .option('--model <model>', "the model to ask as (default: the agent's own)")
  .addOption(new Option('--mode <mode>', 'only this one (default: both)').choices(['headless', 'interactive']))
  .option('-o, --out <folder>', "where to save them (default: prompts/ in herdlens's data folder)")
  .option('--timeout <seconds>', 'how long to wait for each (default: 60)', wholeNumber(1, 3600))
  .addHelpText(
    'after',
    examples(
      `system-prompt ${EXAMPLE_AGENT}`,
      `system-prompt ${EXAMPLE_AGENT} --model ${EXAMPLE_MODELS.anthropic} --mode headless --out prompts`,
    ),
  )
  .action(async (agent: string, args: string[], flags: Flags) => {
    const context = { cwd: process.cwd(), env: process.env, home: findHome() };
    const result = await capturePrompts({ ...flags, ...context, agent, args, timeoutSeconds: flags.timeout });
    report(flags, result, ({ prompts }) => prompts.flatMap(renderSaved));
  });
