// Herdr configs in all the ways that TOML lets a user write the same thing.
import fc from 'fast-check';

const row = fc.subarray(['state_icon', 'workspace', '$mine', { token: '$cpu', bold: true }]);
const rows = fc.oneof(fc.array(row, { maxLength: 3 }), fc.constant([['state_icon', 'workspace', 'tab'], ['agent']]));
const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });

const settings = some({
  onboarding: fc.boolean(),
  ui: some({
    sidebar_width: fc.constant(30),
    toast: some({ delivery: fc.constantFrom('off', 'system', 'herdr'), delay_seconds: fc.constant(2) }),
    sidebar: some({
      agents: some({ rows, row_gap: fc.constant(1), rows_by_agent: some({ codex: rows, claude: rows }) }),
      spaces: some({ rows }),
    }),
  }),
  keys: some({
    prefix: fc.constant('ctrl+a'),
    command: fc.subarray([
      { key: 'prefix+m', command: 'make # all' },
      { key: ['prefix+t'], command: 'top' },
    ]),
  }),
  theme: some({ name: fc.constant('夜 ]') }),
});

const isTable = (value) => typeof value === 'object' && !Array.isArray(value);

function write(config, pick: <T>(...choices: T[]) => T) {
  const name = (keys) => keys.map((key) => pick(key, key, `"${key}"`, `'${key}'`)).join(pick('.', '.', ' . '));
  const comment = () => pick('', '', ' # mine', '  # mine ], "');
  const assign = (keys, value) => `${name(keys)}${pick(' = ', '=')}${inline(value)}`;

  function inline(value) {
    if (typeof value === 'string') return pick(`"${value}"`, `'${value}'`);
    if (isTable(value)) {
      const space = pick('', ' ');
      return `{${space}${Object.entries(value)
        .flatMap(([key, inner]) => dotted([key], inner))
        .join(', ')}${space}}`;
    }
    if (!Array.isArray(value)) return String(value);
    const items = value.map(inline);
    const last = items.length > 0 ? pick('', ',') : '';
    const lines = items.map(
      (item, at) => `\n${pick('  ', '\t')}${item}${at < items.length - 1 ? ',' : last}${comment()}`,
    );
    return pick(
      `[${items.join(pick(', ', ','))}${last}]`,
      `[ ${items.join(', ')}${last} ]`,
      `[${comment()}${lines.join('')}${pick('', '\n  # mine', '\n')}\n]`,
      `[ ${items.join(`${comment()}\n, `)}${pick('\n', '')}]`,
    );
  }

  function dotted(keys, value) {
    if (!isTable(value) || Object.keys(value).length === 0 || pick(true, false, false)) return [assign(keys, value)];
    return Object.entries(value).flatMap(([key, inner]) => dotted([...keys, key], inner));
  }

  function section(path, table, header) {
    const [own, below] = [[], []];
    for (const [key, value] of Object.entries(table)) {
      const at = [...path, key];
      if (isTable(value) && pick(true, true, false)) below.push(...section(at, value, `[${name(at)}]`));
      else if (key === 'command' && path.length === 1 && value.length > 0 && pick(true, false))
        below.push(...value.flatMap((binding) => section(at, binding, `[[${name(at)}]]`)));
      else own.push(...dotted([key], value).map((line) => pick('', '  ') + line + comment()));
    }
    const isImplied = own.length === 0 && below.length > 0 && pick(true, false);
    const heading = header && !isImplied ? [...pick([], [''], ['', '# mine']), header + comment()] : [];
    return header && pick(true, false, false) ? [...below, ...heading, ...own] : [...heading, ...own, ...below];
  }

  const text = section([], config, '').join('\n') + pick('\n', '\n', '', '\n\n', '\n# mine');
  return pick('', '', '\uFEFF') + pick(text, text, text.replaceAll('\n', '\r\n'), text.replace('\n', '\r\n'));
}

/** Null is no file at all. */
export const configFiles = fc.option(
  fc
    .tuple(settings, fc.infiniteStream(fc.noBias(fc.nat(59))))
    .map(([config, dice]) => write(config, (...choices) => choices[dice.next().value % choices.length])),
  { freq: 20 },
);
