import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { agentById } from '#server/agents/registry.ts';
import { screenOf } from '#test/support/screens.ts';

/** Each `answer` holds a question, numbered options and a hint of keys, as a dialog does. */
const WORDS = {
  'claude-answer': undefined,
  'claude-auto': "asks: Auto mode can't check actions in this session",
  'claude-edit': 'asks: Do you want to create a.txt?',
  'claude-key': 'asks: Do you want to use this API key?',
  'claude-mcp': 'asks: New MCP server found in this project: x',
  'claude-model': 'asks: Select model',
  'claude-notes': 'asks: Security notes:',
  'claude-permission': 'wants: rm -rf build',
  'claude-plan': 'asks: Exit plan mode?',
  'claude-question': 'asks: Which database should the shop use?',
  'claude-theme': "asks: Let's get started.",
  'claude-trust': 'asks: Trust this folder?',
  'codex-answer': undefined,
  'codex-hooks': 'asks: Hooks need review',
  'codex-key': 'asks: sign in',
  'codex-login': 'asks: sign in',
  'codex-model': 'asks: Select Model and Effort',
  'codex-permission': 'wants: touch made.txt',
  'codex-plan': 'asks: Implement this plan?',
  'codex-question': 'asks: Which database should the shop use?',
  'codex-trust': 'asks: Trust this folder?',
  'grok-answer': undefined,
  'grok-login': 'asks: Login with Grok',
  'grok-permission': 'wants: rm -rf build',
  'grok-plan': 'asks: approve the plan',
  'grok-question': 'asks: Which database should the shop use?',
  'grok-ready': undefined,
  'grok-trust': 'asks: Do you trust the contents of this directory?',
};

const NAMES = readdirSync('fixtures/screens').map((file) => file.replace('.txt', ''));
const agentOf = (name: string) => name.split('-')[0];

async function wordsOn(agent: string, screen: string) {
  const dialog = (await agentById(agent).dialogs())(screen.trimEnd().split('\n'));
  return dialog && `${dialog.verb}: ${dialog.text}`;
}

test('each real screen gives the words of its dialog, and an answer gives none', async () => {
  const read = await Promise.all(NAMES.map(async (name) => [name, await wordsOn(agentOf(name), screenOf(name))]));
  expect(Object.fromEntries(read)).toStrictEqual(WORDS);
});

test.each(NAMES)('%s is no dialog when it is above the prompt, as in an answer that quotes it', async (name) => {
  const agent = agentOf(name);
  expect(await wordsOn(agent, screenOf(name) + screenOf(`${agent}-answer`))).toBeUndefined();
});

test.each([
  ['claude', /^❯$/m, '❯ 1. Yes, press enter to confirm'],
  ['codex', '› Ask Codex to do anything', '› 1. Yes, press enter to confirm'],
  ['grok', '❯ Stand-in session', '❯ 1 (●) Yes · plan approval'],
])(
  'a draft in %s that reads like an option is no dialog, and neither is an empty screen',
  async (agent, input, draft) => {
    const screen = screenOf(`${agent}-answer`).replace(input, draft);
    expect(screen).toContain(draft);
    expect([await wordsOn(agent, screen), await wordsOn(agent, '')]).toEqual([undefined, undefined]);
  },
);
