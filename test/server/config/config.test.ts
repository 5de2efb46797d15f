import { mkdirSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { configPath } from '../../../server/config/config.ts';
import { recordingSettings } from '../../../server/recording/settings.ts';
import { scratchHome } from '../../support/scratch.ts';

function read(content) {
  const home = scratchHome();
  mkdirSync(home.configDir);
  writeFileSync(configPath(home), content);
  return recordingSettings(home);
}

test.each([
  ['a byte-order mark, CRLF and comments', '\ufeff# mine\r\n[recording] # note\r\nvault = false # off\r\n'],
  ['no final newline, and a dotted key', 'recording.vault = false'],
  ['an inline table', '\n\n  recording = { "vault" = false }\t\n'],
])('%s reads like a clean file', (_, content) => {
  expect(read(content)).toEqual({ vault: false });
});

test.each([
  ['# vault = 1\n[signals]\nvault = 1\n[recording]\n\nvault = "no"', 'line 6: recording.vault has a bad value'],
  ['[recording]\nvalut = true', 'line 2: recording.valut is not a setting'],
  ['\n[recordings]', 'line 2: recordings is not a section'],
  ['[recording]\nvault = “false”', 'line 2: this is not valid TOML'],
  [Buffer.from('\ufeff[recording]', 'utf16le'), 'Save it as UTF-8'],
])('a mistake is named with its key and line: %#', (content, message) => {
  expect(() => read(content)).toThrow(message);
});
