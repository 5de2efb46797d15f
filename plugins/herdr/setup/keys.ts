// The key bindings in Herdr's config. Herdr has no menu of actions, so a key is how most of them are reached.

import { type AST, getStaticTOMLValue } from 'toml-eslint-parser';
import { LAUNCHERS } from '#server/agents/registry.ts';
import { asArray, asObject, asString } from '#server/model/json.ts';
import { listAt, parse, startsWith, valueAt } from '#src/setup/toml/document.ts';
import { appendTable, removeList, removeNode } from '#src/setup/toml/edit.ts';
import { PLUGIN_ID } from '../protocol.ts';

export interface Binding {
  action: string;
  title: string;
  /** Undefined while it is not bound. */
  key: string | undefined;
}

const COMMANDS = ['keys', 'command'];

/** Tells a binding that we added from one that the user wrote for the same action. */
const SIGNATURE = 'herdlens: ';

/** Each with its keys after the prefix, best first. None is a default of Herdr's, which it would silently displace. */
const ACTIONS = [
  ...LAUNCHERS.map(({ id, launcher }) => ({
    action: `launch-${id}`,
    title: `launch ${launcher.label}`,
    keys: launcher.herdrKeys,
  })),
  { action: 'mission-control', title: 'Mission Control', keys: ['m', 'shift+m'] },
  { action: 'recap', title: 'recap', keys: ['t', 'shift+e'] },
  { action: 'jump', title: 'jump to the pane that needs you', keys: ['u', 'shift+u'] },
  { action: 'open-dashboard', title: 'open the dashboard', keys: ['d', 'shift+b'] },
  { action: 'fork-pane', title: 'fork this pane', keys: ['f', 'shift+f'] },
  { action: 'handoff', title: "hand off this pane's task", keys: ['shift+s', 'shift+v'] },
  { action: 'quick-start', title: 'Quick Start', keys: ['i', 'shift+i'] },
];

/** One spelling for `prefix+shift+a`, `Prefix+Shift+A` and `prefix+A`. */
function canonical(key: string): string {
  const parts = key.split('+').map((part) => part.trim());
  const shift = parts.some((part) => /^[A-Z]$/.test(part)) ? ['shift'] : [];
  return [...new Set([...parts.map((part) => part.toLowerCase()), ...shift])].sort().join('+');
}

function takenKeys(text: string): string[] {
  const { command, ...builtIn } = asObject(valueAt(text, ['keys']));
  const keys = [...Object.values(builtIn), ...asArray(command).map((binding) => asObject(binding).key)].flat();
  return keys.filter((key) => typeof key === 'string').map(canonical);
}

/** The key that `prefix` stands for. */
export function prefixIn(text: string): string {
  return asString(valueAt(text, ['keys', 'prefix'])) ?? 'ctrl+b';
}

export function bindingsIn(text: string): Binding[] {
  const bound = asArray(valueAt(text, COMMANDS)).map(asObject);
  return ACTIONS.map(({ action, title }) => {
    const [key] = [bound.find(({ command }) => command === `${PLUGIN_ID}.${action}`)?.key].flat();
    return { action, title, key: key === undefined ? undefined : String(key) };
  });
}

/** Binds each action that has no key yet, unless all of its keys are taken. */
export function addKeys(text: string): string {
  const bindings = bindingsIn(text);
  return ACTIONS.filter((_, index) => bindings[index]?.key === undefined).reduce((edited, { action, title, keys }) => {
    // One action's second choice may be another's first.
    const taken = takenKeys(edited);
    const key = keys.map((name) => `prefix+${name}`).find((name) => !taken.includes(canonical(name)));
    if (key === undefined) return edited;
    const fields = { key, type: 'plugin_action', command: `${PLUGIN_ID}.${action}`, description: SIGNATURE + title };
    const assignments = Object.entries(fields).map(([name, value]) => `${name} = "${value}"`);
    return appendTable(edited, COMMANDS, assignments);
  }, text);
}

function isOurs(binding: AST.TOMLTable | AST.TOMLInlineTable): boolean {
  const field = (name: string): string => {
    const entry = binding.body.find(({ key }) => getStaticTOMLValue(key).join('.') === name);
    return String(entry && getStaticTOMLValue(entry.value));
  };
  return field('command').startsWith(`${PLUGIN_ID}.`) && field('description').startsWith(SIGNATURE);
}

export function removeKeys(text: string): string {
  const tables = parse(text).tables.filter(({ resolvedKey }) => startsWith(resolvedKey, COMMANDS));
  const inline = listAt(text, COMMANDS)?.elements.filter((binding) => binding.type === 'TOMLInlineTable') ?? [];
  const last = [...tables, ...inline].findLast(isOurs);
  return last ? removeKeys(removeNode(text, last)) : removeList(text, COMMANDS, (list) => list.elements.length === 0);
}
