// The commands that store a gateway for other providers' models, and list its models.
import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { Command, Option } from 'commander';
import { findHome } from '#server/config/home.ts';
import { DIALECT_IDS } from '#server/model/conversation.ts';
import { formatSpend } from '#server/model/cost.ts';
import { HerdlensError } from '#server/model/error.ts';
import { oneLine } from '#server/model/format.ts';
import { EXAMPLE_MODELS } from '#server/pricing/names.ts';
import { type Gateway, removeGateway } from '#src/replay/gateway/gateway.ts';
import { listModels, type ModelRow } from '#src/replay/gateway/models.ts';
import { type SetUp, setUpGateway } from '#src/replay/gateway/set-up.ts';
import { type CommonFlags, notice, report } from '#src/terminal/output.ts';
import { type Column, renderTable } from '#src/terminal/table.ts';
import { commaList, examples } from '../../arguments.ts';

interface Flags extends CommonFlags, Partial<Omit<Gateway, 'url'>> {
  gateway?: string;
  check: boolean;
  remove?: boolean;
}

/** Undefined for an empty answer. */
async function ask(question: string, isSecret = false): Promise<string | undefined> {
  const output = isSecret ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
  const prompt = createInterface({ input: process.stdin, output, terminal: true });
  if (isSecret) process.stderr.write(question);
  const closed = new Promise<null>((resolve) => prompt.once('close', () => resolve(null)));
  const answer = await Promise.race([prompt.question(question).catch(() => null), closed]);
  prompt.close();
  if (isSecret) notice('');
  if (answer === null) throw new HerdlensError('declined', 'Nothing was stored.');
  return answer.trim() || undefined;
}

async function interview(): Promise<Partial<Gateway>> {
  const url = await ask("The gateway's URL: ");
  const key = await ask('Its key (not shown): ', true);
  const models = await ask('Models to compare, with commas between: ');
  return { url, key, models: models === undefined ? undefined : commaList(models) };
}

function renderSetUp({ path, url, key, models, checked }: SetUp): string[] {
  return [
    `Gateway  ${url}`,
    `Key      ${key}`,
    `Models   ${oneLine(models.join(', '), 400) || 'none'}`,
    `Saved in ${path}${checked ? '' : '. The key and the models are unchecked: the gateway was not asked, or lists no models.'}`,
  ];
}

function price(costUsd: number | null, { estimated }: ModelRow): string {
  return formatSpend({ costUsd, confidence: estimated ? 'estimated' : 'exact' });
}

const MODEL_COLUMNS: Column<ModelRow>[] = [
  { title: 'MODEL', cell: (row) => row.model, shrinks: true },
  { title: 'IN /MTOK', cell: (row) => price(row.inputUsd, row), align: 'right' },
  { title: 'OUT /MTOK', cell: (row) => price(row.outputUsd, row), align: 'right' },
  { title: 'COMPARED', cell: (row) => (row.compared ? 'yes' : '') },
];

const modelsCommand = new Command('models')
  .description('list the models that compare uses, with their list prices')
  .option('--available', 'ask the gateway for the rest of its models too')
  .addOption(new Option('--all').implies({ available: true }).hideHelp())
  .addHelpText('after', examples('gateway models', 'gateway models --available'))
  .action(async (flags: CommonFlags & { available?: boolean }) => {
    const list = await listModels({ home: findHome(), env: process.env, all: flags.available });
    report(flags, list, ({ models }, terminal) =>
      models.length === 0
        ? ['No models are stored. Name some with `herdlens gateway --models A,B`.']
        : renderTable(models, MODEL_COLUMNS, terminal),
    );
  });

export const command = new Command('gateway')
  .description("store a gateway for other providers' models, and the models that compare uses")
  .argument('[url]', "the gateway's URL, without /v1 (default: the stored one; with no option either, it asks)")
  .addOption(new Option('--gateway <url>').hideHelp())
  .addOption(new Option('--key <key>', 'its key, or - to read that from stdin').conflicts('keyEnv'))
  .option('--key-env <name>', 'the variable that holds its key, so that none is stored')
  .option('--models <list>', 'the models to compare by default, with commas between', commaList)
  .addOption(new Option('--dialect <api>', 'the API that it speaks (default: chat)').choices(DIALECT_IDS))
  .option('--no-check', 'store it without asking the gateway')
  .addOption(new Option('--remove', 'forget the gateway and its key').conflicts(['gateway', 'key', 'keyEnv', 'models']))
  .addCommand(modelsCommand)
  .addHelpText(
    'after',
    examples(
      'gateway',
      `gateway https://gateway.example.com --key-env GATEWAY_KEY --models ${EXAMPLE_MODELS.openai},${EXAMPLE_MODELS.xai}`,
    ),
  )
  .action(async (named: string | undefined, flags: Flags) => {
    const { gateway: url = named, keyEnv, models, dialect, check } = flags;
    const home = findHome();
    if (flags.remove) {
      if (url !== undefined) throw new HerdlensError('usage', 'There is one gateway, so --remove takes no URL.');
      removeGateway(home);
      return report(flags, { removed: true }, () => ['No gateway is set up now.']);
    }
    const given = { url, key: flags.key === '-' ? await text(process.stdin) : flags.key, keyEnv, models, dialect };
    const isBare = Object.values(given).every((value) => value === undefined);
    const answers = isBare && process.stdin.isTTY && !flags.yes ? await interview() : given;
    report(flags, await setUpGateway({ ...answers, home, env: process.env, check }), renderSetUp);
  });
