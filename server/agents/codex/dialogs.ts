// Codex draws a dialog in place of its prompt line, and marks the chosen option as it marks that line. So the last mark
// on the screen tells them apart, whatever an answer above it says. Its sign-in screens have no such mark.

import { asking, type DialogReader, paragraphsOf, wanting } from '../dialog.ts';

const MARK = /^ {0,2}› /;
const OPTION = /^ {0,2}[› ] \d+\. /;
const RULE = /^─{8}/;
const KEY_HINT = /\benter\b/i;
const QUESTION_COUNT = /^ *Question \d+\/\d+/;
const WELCOME = /^ {2}Welcome to Codex\b/;

export const readDialog: DialogReader = (lines) => {
  const marked = lines.findLastIndex((line) => MARK.test(line));
  if (lines.findLastIndex((line) => WELCOME.test(line)) > marked) return { verb: 'asks', text: 'sign in' };
  const isOption = OPTION.test(lines[marked] ?? '') && !RULE.test(lines[marked - 1] ?? '');
  if (!isOption || !KEY_HINT.test(lines.slice(-2).join(' '))) return undefined;

  const first = lines.findLastIndex((line, at) => at <= marked && / 1\. /.test(line) && OPTION.test(line));
  const above = lines.slice(0, first < 0 ? marked : first).join('\n');
  // Two blank lines part a dialog from the conversation.
  const body = (above.trimEnd().split('\n\n\n').at(-1) ?? '').split('\n').filter((line) => !QUESTION_COUNT.test(line));
  const command = paragraphsOf(body).find((paragraph) => paragraph.startsWith('$ '));
  return command ? wanting([command.slice(2)]) : asking(body);
};
