import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { Command, Option } from 'commander';
import { findHome } from '#server/config/home.ts';
import { HerdlensError, messageOf } from '#server/model/error.ts';
import { oneLine, shellQuote } from '#server/model/format.ts';
import { EXAMPLE_MODELS } from '#server/pricing/names.ts';
import { type AddOptions, addCheck } from '#src/replay/check/add.ts';
import { type CheckOptions, check } from '#src/replay/check/check.ts';
import { junitReport } from '#src/replay/check/junit.ts';
import { type CommonFlags, confirm, notice, report } from '#src/terminal/output.ts';
import { commaList, examples, position, runArgument } from '../../arguments.ts';
import { interruptSignal, MANY_RUNS, OPTIONS, someText } from './options.ts';
import { renderCheck, subjectOf } from './render-check.ts';

type AddFlags = CommonFlags & Pick<AddOptions, 'name' | 'verify' | 'from'>;
type Flags = CommonFlags &
  Pick<CheckOptions, 'models' | 'repeat' | 'maxCost' | 'jobs' | 'against' | 'keep'> & { junit?: string };

/** Nothing failed, but some run has no verdict. 2 is for a wrong command line. */
const ERRORS_EXIT_CODE = 3;

function placeOf(flags: CommonFlags): Pick<CheckOptions, 'home' | 'cwd' | 'env' | 'confirm'> {
  return { home: findHome(), cwd: process.cwd(), env: process.env, confirm: (question) => confirm(flags, question) };
}

function writeReport(path: string, text: string, flag: 'a' | 'w'): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag });
  } catch (error) {
    throw new HerdlensError('usage', `${path} cannot be written (${messageOf(error)}). Give --junit another file.`);
  }
}

/** A wrong path is found before anything is spent. No empty file is left, which CI would take for a damaged report. */
function requireWritable(path: string): void {
  const existed = existsSync(path);
  writeReport(path, '', 'a');
  if (!existed) rmSync(path);
}

function listPrompts(prompts: readonly string[]): string[] {
  const lines = prompts.map((prompt) => `  > ${oneLine(prompt, 100)}`);
  return prompts.length > 1
    ? ['It gives these prompts in order. Delete from the file any that do not belong:', ...lines]
    : lines;
}

const add = new Command('add')
  .description('turn a run into a case under .herdlens/checks, to be committed')
  .addArgument(runArgument())
  .requiredOption('--name <name>', "the case's name")
  .requiredOption('--verify <command>', 'a shell command that exits with 0 where the job was done well', someText)
  .addOption(new Option('--from <pN>', "the case's first prompt (default: p1)").argParser(position))
  .addHelpText('after', examples('check add last --from p3 --name cart-rounding --verify "npm test"'))
  .action(async (run: string, _flags: AddFlags, self: Command) => {
    const flags = self.optsWithGlobals<AddFlags>();
    const { name, verify, from } = flags;
    report(
      flags,
      await addCheck({ ...placeOf(flags), run, name, verify, from }),
      ({ path, prompts, notes }, { chalk }) => [
        `Wrote ${shellQuote(path)}. Read it, and commit it.`,
        ...listPrompts(prompts),
        ...notes.map((note) => chalk.yellow(`! ${oneLine(note, 400)}`)),
        `Run it with: herdlens check ${name}`,
      ],
    );
  });

export const command = new Command('check')
  .description("run saved cases live, to test the project's instructions, skills, settings and hooks")
  .argument('[names...]', 'the cases to run (default: all)')
  .option('--models <list>', "the models, with commas between (default: each agent's own)", commaList)
  .addOption(MANY_RUNS.repeat())
  .addOption(MANY_RUNS.maxCost())
  .addOption(MANY_RUNS.jobs())
  .option('--against <ref>', 'run the instructions of this git revision too, and show both', someText)
  .option('--junit <file>', 'write the results as JUnit XML', someText)
  .addOption(OPTIONS.keep())
  .addCommand(add)
  .addHelpText(
    'after',
    examples(
      'check add last --name cart-rounding --verify "npm test"',
      'check --against HEAD --repeat 5 --max-cost 10',
      `check cart-rounding --models ${EXAMPLE_MODELS.anthropic},${EXAMPLE_MODELS.openai}`,
      'check --yes --junit checks.xml',
    ),
  )
  .action(async (names: string[], flags: Flags) => {
    if (flags.junit) requireWritable(flags.junit);
    const result = await check({
      ...flags,
      ...placeOf(flags),
      names,
      signal: interruptSignal(),
      onResult: (run, { done, total, ref }) =>
        flags.json || notice(`${done}/${total} · ${subjectOf(run, ref)}: ${run.verdict}`),
    });
    report(flags, result, renderCheck);
    if (flags.junit) writeReport(flags.junit, junitReport(result.results), 'w');
    const has = (verdict: string): boolean => result.results.some((each) => each.verdict === verdict);
    process.exitCode = has('fail') ? 1 : has('error') ? ERRORS_EXIT_CODE : 0;
  });
