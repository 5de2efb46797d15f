import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { allCommands } from '#plugins/herdr/setup/registry.ts';
import { readToml } from '#server/config/toml.ts';
import { createApi } from '#server/hub/api/api.ts';
import { OLD_NAMES } from '#src/cli/old-names.ts';
import { buildProgram } from '#src/cli/program.ts';
import * as library from '#src/index.ts';
import { TOOLS } from '#src/mcp/tools.ts';
import { programUser, shell } from '#test/src/replay/program.ts';
import { gitProject } from '#test/support/git-project.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { firstLine } from '#test/support/stand-in-agent.ts';
import { routeAnswers } from './routes.ts';

const PINNED = 'fixtures/contract.txt';
const RELEASED = readFileSync(PINNED, 'utf8').trim().split('\n');
/** Their keys are data, not field names. */
const OPEN_ENDED = ['env', 'redactions', 'data', 'attrs', 'byLogin', 'input', 'body'];

function* flagsOf(command, name) {
  yield `command ${name}`;
  for (const { short, long, required } of command.options) {
    for (const flag of [short, long].filter(Boolean)) yield `command ${name} ${flag}${required ? ' VALUE' : ''}`;
  }
  for (const subcommand of command.commands) yield* flagsOf(subcommand, `${name} ${subcommand.name()}`);
}

function* commandLines(program) {
  for (const command of program.commands) yield* flagsOf(command, command.name());
  const below = (parent, word) => (word.startsWith('-') ? parent : parent.commands.find((one) => one.name() === word));
  for (const [name, line] of Object.entries(OLD_NAMES)) {
    // What an old name gains by accident is no promise.
    yield* [...flagsOf(line.split(' ').reduce(below, program), name)].filter((flag) => RELEASED.includes(flag));
  }
}

function* fieldsOf(value, path) {
  if (Array.isArray(value)) for (const item of value) yield* fieldsOf(item, `${path}[]`);
  else if (value && typeof value === 'object') {
    for (const [name, inner] of Object.entries(value)) {
      const key = name.replace(/^(call|run)_\w+$/, 'ID');
      yield `${path}.${key}`;
      if (!OPEN_ENDED.includes(key)) yield* fieldsOf(inner, `${path}.${key}`);
    }
  }
}

function* runsWithoutRunId(value, path) {
  if (!value || typeof value !== 'object') return;
  if (/^run_/.test(value.id) && value.runId !== value.id) yield path;
  for (const [key, inner] of Object.entries(value)) yield* runsWithoutRunId(inner, `${path}.${key}`);
}

/** A check needs a repository. */
async function checkDocuments() {
  const user = programUser();
  gitProject(user.cwd).commit();
  await user.record([{ text: 'Done.', delayMs: 10 }]);
  await user.provide([{ text: 'Done.' }]);
  const added = await user.json(['check', 'add', '--name', 'any', '--verify', 'true']);
  return { 'check add': added, check: await user.json(['check', '--yes', '--against', 'HEAD']) };
}

async function jsonFields() {
  const user = programUser();
  await user.provide([shell('echo made > made.txt', { delayMs: 10 }), { text: 'Done.' }]);
  const documents = { record: await user.json(['record', 'exec', '--', 'node', 'agent.mjs', 'Make it']) };
  const from = await user.seqAfter('last', 0);
  const run = async (line) => {
    documents[line.split(' ')[0]] = await user.json(line.split(' '));
  };
  const readers = [
    'list',
    'show',
    'recap',
    'events',
    'checkpoints',
    'diff',
    'blame made.txt',
    'handoff --print',
    'graph',
    'usage --by commit,prompt --markdown',
    'quota',
    'waste',
    'search made',
    'context',
    'cache',
    'footprint',
    'doctor',
  ];
  await Promise.all(readers.map(run));
  const others = [
    'import',
    'replay --yes',
    `fork --yes --from ${from}`,
    `compare --yes --from ${from} --models gpt-5.5 --verify true`,
    `export -o ${user.root}/run.html`,
    'gc --older-than 0s --dry-run',
    'undo --yes',
  ];
  for (const line of [...others, 'open --no-browser', 'hub stop']) await run(line);
  await run(`take ${documents.fork.runId} --yes`);
  documents.attach = JSON.parse(await firstLine(user.run(['attach', '--json'])));
  await expect.poll(async () => (await user.json(['status'])).agents, { timeout: 30_000 }).toHaveLength(1);
  await run('status');
  Object.assign(documents, await checkDocuments());
  expect(Object.entries(documents).filter(([, document]) => document.error)).toEqual([]);
  documents.failure = await user.json(['show', 'nothing']);
  expect(Object.entries(documents).flatMap(([name, document]) => [...runsWithoutRunId(document, name)])).toEqual([]);

  const routes = await routeAnswers(scratchStore(user.home), documents.record.runId);
  if (process.env.HERDLENS_PIN) expect(routes.refusals, 'Give these a query in routes.ts').toEqual([]);
  return [
    ...Object.entries(documents).flatMap(([name, document]) => [...fieldsOf(document, `json ${name} `)]),
    ...routes.documents.flatMap(([path, document]) => [...fieldsOf(document, `route GET ${path} `)]),
  ];
}

test('every released command, flag, JSON field, route, action, tool and export is still there', {
  timeout: 180_000,
}, async () => {
  const present = new Set([
    ...commandLines(await buildProgram(allCommands({}))),
    ...(await jsonFields()),
    ...createApi({}).routes.flatMap(({ method, path }) => (method === 'ALL' ? [] : `route ${method} ${path}`)),
    ...readToml('herdr-plugin.toml').data.actions.map(({ id }) => `action ${id}`),
    ...Object.entries(TOOLS).flatMap(([name, { input }]) =>
      ['', ...Object.keys(input)].map((key) => `tool ${name} ${key}`.trim()),
    ),
    ...Object.keys(library).map((name) => `export ${name}`),
    ...Object.getOwnPropertyNames(library.Herdlens.prototype).map((name) => `export Herdlens.${name}`),
  ]);

  expect(RELEASED.filter((line) => !present.has(line))).toEqual([]);
  if (process.env.HERDLENS_PIN) writeFileSync(PINNED, `${[...present].sort().join('\n')}\n`);
  else expect(RELEASED).toContain('command replay --from VALUE');
});
