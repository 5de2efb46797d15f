import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { allCommands } from '#plugins/herdr/setup/registry.ts';
import { buildProgram } from '#src/cli/program.ts';
import { commandsReference, oldNamesReference, settingSections, settingsReference } from './reference.ts';

const PAGE = 'docs/reference.md';

test('every section of the config, and every setting, is described in its schema', () => {
  const described = settingSections().flatMap(({ heading, description, settings }) => [
    [heading, description],
    ...settings.map((setting) => [`${heading} ${setting.key}`, setting.description]),
  ]);

  expect(described.map(([name]) => name)).toContain('[profiles.NAME] worktree');
  expect(described.filter(([, description]) => !description)).toEqual([]);
});

test('the reference has the commands and settings that the code has', async () => {
  const groups = allCommands({});
  const parts = {
    commands: commandsReference(await buildProgram(groups), groups),
    'old names': oldNamesReference(),
    settings: settingsReference(),
  };
  const written = [];

  const current = readFileSync(PAGE, 'utf8').replace(
    /(<!-- `npm run pin` writes the (.+?) -->\n\n).*?(?=<!-- end -->)/gs,
    (_, opening, name) => written.push(name) && `${opening}${parts[name].join('\n')}\n`,
  );

  if (process.env.HERDLENS_PIN) writeFileSync(PAGE, current);
  expect(written).toEqual(Object.keys(parts));
  expect(readFileSync(PAGE, 'utf8'), 'Run `npm run pin`').toBe(current);
});
