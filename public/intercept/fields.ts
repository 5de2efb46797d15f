// A request's editable parts, found by shape, so that one editor serves every dialect.
import { asArray, asObject, asString, isObject, type JsonObject } from '#server/model/json.ts';

export type Path = (string | number)[];

export interface TextField {
  path: Path;
  /** Whose words they are. */
  speaker: string;
  text: string;
}

export interface ToolField {
  path: Path;
  name: string;
}

const TEXT_KEYS = ['system', 'instructions', 'messages', 'input', 'content', 'text', 'output'];

function textsIn(value: unknown, path: Path, speaker: string): TextField[] {
  if (typeof value === 'string') return [{ path, speaker, text: value }];
  if (Array.isArray(value)) return value.flatMap((item, index) => textsIn(item, [...path, index], speaker));
  const type = asString(asObject(value).type) ?? '';
  // Thinking is signed, and a call's input is its arguments.
  if (!isObject(value) || /^(reasoning|thinking)$|(_use|_call)$/.test(type)) return [];
  const who = /(tool_result|_call_output)$/.test(type) ? 'tool' : (asString(value.role) ?? speaker);
  return TEXT_KEYS.flatMap((key) => textsIn(value[key], [...path, key], who));
}

/** In the order in which the model reads them. */
export function textFields(body: JsonObject): TextField[] {
  const under = (keys: string[], speaker: string): TextField[] =>
    keys.flatMap((key) => textsIn(body[key], [key], speaker));
  return [...under(['system', 'instructions'], 'system'), ...under(['messages', 'input'], 'user')];
}

function toolsIn(holder: unknown, path: Path): ToolField[] {
  return asArray(asObject(holder).tools).flatMap((tool, index) => {
    const { name, type, function: inner } = asObject(tool);
    const at = [...path, 'tools', index];
    return type === 'namespace' ? toolsIn(tool, at) : { path: at, name: String(name ?? asObject(inner).name ?? type) };
  });
}

/** Codex lists its tools inside the input. */
export function toolFields(body: JsonObject): ToolField[] {
  return [...toolsIn(body, []), ...asArray(body.input).flatMap((item, index) => toolsIn(item, ['input', index]))];
}

/** A copy with one value replaced. Undefined takes it out of its list. */
export function withValue<Tree>(tree: Tree, [step, ...rest]: Path, value: unknown): Tree {
  if (step === undefined) return value as Tree;
  if (!Array.isArray(tree)) return { ...tree, [step]: withValue(asObject(tree)[step], rest, value) };
  const item = withValue(tree[Number(step)], rest, value);
  return (item === undefined ? tree.toSpliced(Number(step), 1) : tree.with(Number(step), item)) as Tree;
}

export function withoutTools(body: JsonObject, isOff: (tool: ToolField) => boolean): JsonObject {
  // From the end, so that the paths of the rest stay true.
  return toolFields(body)
    .filter(isOff)
    .reduceRight((draft, { path }) => withValue(draft, path, undefined), body);
}
