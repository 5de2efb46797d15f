// Writes the parts of docs/reference.md that come from the code.
import * as z from 'zod';
import { notificationSettings, sidebarSettings } from '#plugins/herdr/settings.ts';
import { OLD_NAMES } from '#src/cli/old-names.ts';
import { CONFIG_SECTIONS } from '#src/doctor/config.ts';

const COMMON_FLAGS = ['--json', '--yes', '--help'];

const code = (text) => `\`${text.replaceAll('|', '\\|')}\``;
const sentence = (text) => text.replace(/^./, (letter) => letter.toUpperCase()).replace(/(?<!\.)$/, '.');
/** Outside code spans, where Markdown would read these as its own. */
const prose = (text) => text.replace(/`[^`]*`|[|*<[\]_]/g, (found) => (found.length > 1 ? found : `\\${found}`));

/** Padded as the formatter would pad it. */
function table(titles, rows) {
  if (rows.length === 0) return [];
  const widths = titles.map((title, at) => Math.max(title.length, ...rows.map((row) => row[at].length)));
  const line = (cells) => `| ${cells.map((cell, at) => cell.padEnd(widths[at])).join(' | ')} |`;
  return [line(titles), line(widths.map((width) => '-'.repeat(width))), ...rows.map(line), ''];
}

function examplesOf(command) {
  let text = '';
  command.emit('afterHelp', { command, write: (more) => (text += more) });
  return Array.from(text.split('Examples:')[1]?.matchAll(/^ {2}(.+)/gm) ?? [], ([, line]) => line);
}

function commandSection(command, name) {
  const help = command.createHelp();
  const operands = command.registeredArguments.map((argument) => {
    const word = `${argument.name()}${argument.variadic ? '...' : ''}`;
    return [argument.required ? `<${word}>` : `[${word}]`, help.argumentDescription(argument)];
  });
  const flags = help
    .visibleOptions(command)
    .filter(({ long }) => !COMMON_FLAGS.includes(long))
    .map((option) => [option.flags, help.optionDescription(option)]);
  const examples = examplesOf(command);
  return [
    `#### ${code([name, ...operands.map(([word]) => word)].join(' '))}`,
    '',
    prose(sentence(command.description())),
    '',
    ...(examples.length > 0 ? ['```sh', ...examples, '```', ''] : []),
    ...table(
      ['Argument', 'Meaning'],
      [...operands, ...flags].map(([term, meaning]) => [code(term), prose(meaning)]),
    ),
    ...command.commands.flatMap((subcommand) => commandSection(subcommand, `${name} ${subcommand.name()}`)),
  ];
}

export function commandsReference(program, groups) {
  const commandCalled = (name) => program.commands.find((command) => command.name() === name);
  return Object.entries(groups).flatMap(([heading, commands]) => [
    `### ${heading}`,
    '',
    ...Object.keys(commands).flatMap((name) => commandSection(commandCalled(name), name)),
  ]);
}

export function oldNamesReference() {
  return table(
    ['Old command', 'Is short for'],
    Object.entries(OLD_NAMES).map((names) => names.map(code)),
  );
}

/** Each section, with its settings as JSON Schema has them. A section of named tables is `[profiles.NAME]`. */
export function settingSections() {
  return [...CONFIG_SECTIONS, sidebarSettings, notificationSettings].map(({ section, schema }) => {
    const whole = z.toJSONSchema(schema, { io: 'input' });
    const { properties, required = [] } = whole.properties ? whole : whole.additionalProperties;
    return {
      heading: whole.properties ? `[${section}]` : `[${section}.NAME]`,
      description: whole.description,
      settings: Object.entries(properties).map(([key, setting]) => ({
        key,
        isRequired: required.includes(key),
        ...setting,
      })),
    };
  });
}

function settingRow({ key, isRequired, default: usual, description }) {
  return [code(key), isRequired ? 'required' : usual === undefined ? 'none' : code(JSON.stringify(usual)), description];
}

export function settingsReference() {
  return settingSections().flatMap(({ heading, description, settings }) => [
    `### ${code(heading)}`,
    '',
    description,
    '',
    ...table(['Setting', 'Default', 'Meaning'], settings.map(settingRow)),
  ]);
}
