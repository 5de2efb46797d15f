// Claude Code draws a dialog in place of its prompt box, under a rule. An answer is indented, so it can draw no rule.
// The screens of its first set-up are under a picture instead, whose last row is dotted.

import { asking, type DialogReader, wanting } from '../dialog.ts';

const RULE = /^(?:[─▔]{8}|\.{7}.*\.{8}$)/;
const INPUT = /^[❯!]/;
const CHOSEN_OPTION = /^ +❯ /;
const KEY_HINT = /\b(enter|esc) to \w/i;
/** These stand above and below the command or the edit that a permission prompt is about. */
const DASHED_RULE = /^╌{8}/;

export const readDialog: DialogReader = (lines) => {
  const rules = lines.flatMap((line, at) => (RULE.test(line) ? [at] : []));
  if (rules.slice(-2).some((at) => INPUT.test(lines[at + 1] ?? ''))) return undefined;

  const option = lines.findLastIndex((line) => CHOSEN_OPTION.test(line));
  const hasOptions = option > (rules.at(-2) ?? rules[0] ?? Infinity);
  if (rules.length === 0 || !(hasOptions || KEY_HINT.test(lines.slice(-2).join(' ')))) return undefined;
  const end = hasOptions ? option : lines.length;
  const body = lines.slice((rules.findLast((at) => at < end) ?? -1) + 1, end);

  const [above, below] = body.flatMap((line, at) => (DASHED_RULE.test(line) ? [at] : []));
  if (above === undefined || below === undefined) return asking(body);
  if (/^ *Bash command/.test(body[0] ?? '')) return wanting(body.slice(above + 1, below));
  return asking(body.slice(below + 1));
};
