// Grok draws a dialog in place of its prompt box, with a bar down its left side. A plan is shown above the box instead.
// Before a session, it asks for trust or a login on a screen of its own, with a key for each choice.

import { asking, type DialogReader, wanting } from '../dialog.ts';

const BOX_BOTTOM = /^ {0,2}╰─.*╯$/;
const BAR = /^ {0,2}┃/;
const OPTION = /^ *\w+ (\([●○]\)|\[.\]) /;
const SCOPE_HINT = /^ *← →/;
const START_FOOTER = /^ *Grok Build +\d\S*/;
const START_CHOICE = /^ +(\S.*?) {2,}[a-z]$/;

const readStartScreen: DialogReader = (lines) => {
  const first = lines.findIndex((line) => START_CHOICE.test(line));
  const choice = START_CHOICE.exec(lines[first] ?? '')?.[1];
  if (choice === undefined) return undefined;
  const above = lines.slice(0, first);
  return asking(above.some((line) => line.endsWith('?')) ? above : [choice]);
};

export const readDialog: DialogReader = (lines) => {
  if (START_FOOTER.test(lines.at(-1) ?? '')) return readStartScreen(lines);
  const last = lines.findLastIndex((line) => BOX_BOTTOM.test(line) || BAR.test(line));
  if (!BAR.test(lines[last] ?? ''))
    return lines[last]?.includes('· plan approval') ? { verb: 'asks', text: 'approve the plan' } : undefined;

  const top = lines.findLastIndex((line, at) => at < last && !BAR.test(line));
  const rows = lines.slice(top + 1, last + 1).map((line) => line.replace(BAR, '').replace(/█$/, '').trim());
  const option = rows.findIndex((row) => OPTION.test(row));
  if (option < 0) return undefined;
  const body = rows.slice(0, option).filter((row) => row && !SCOPE_HINT.test(row));
  if (!rows.some((row) => /\) No, reject/.test(row))) return asking(body);
  // The model's description comes first, and then the command itself.
  return wanting(body.length > 1 ? body.slice(1) : body);
};
