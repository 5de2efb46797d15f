import { joinWords } from '#server/model/format.ts';

const WORDS: [entry: RegExp, words: string][] = [
  [/^setting:(.+)=(.+) \(sent as (.+)\)$/, 'the setting $1 as $2 (it got $3)'],
  [/^(setting|tool):(.+)/, 'the $1 $2'],
  [/^content:(\S+)(.*)/, 'the $1 content$2'],
  [/^thinking$/, 'the earlier thinking'],
];

export function inWords(entry: string): string {
  const rule = WORDS.find(([pattern]) => pattern.test(entry));
  return rule ? entry.replace(...rule) : entry;
}

/** Codex sends these with every request, and only the newer models of its own vendor have them. */
export const OWN_SETTINGS = ['text.verbosity', 'reasoning.context'];

/** Says what a model's requests went without, and whether the task is still the same. Undefined if nothing matters. */
export function describeDropped(all: readonly string[]): string | undefined {
  const dropped = all.filter((entry) => !OWN_SETTINGS.some((path) => entry === `setting:${path}`));
  if (dropped.length === 0) return undefined;
  const isOnlySettings = dropped.every((entry) => entry.startsWith('setting:'));
  const rest = isOnlySettings ? ' It still had the whole conversation and every tool.' : '';
  return `The model did not get ${joinWords(dropped.map(inWords), 'or')}.${rest}`;
}
