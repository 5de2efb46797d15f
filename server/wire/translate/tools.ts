// Every dialect has plain functions with flat names. Namespaced and free-form tools travel as those.
import { shortHash } from '#server/config/short-hash.ts';
import type { ToolCallBlock, ToolSpec } from '#server/model/conversation.ts';
import { asObject, asString, isObject } from '#server/model/json.ts';

/** The agent's own form of each tool, by the name that the model is given. */
export type ToolMap = Map<string, Pick<ToolSpec, 'name' | 'namespace'> & { freeForm: boolean }>;

const LONGEST_NAME = 64;
const LONGEST_ID = 40;
/** Codex's calls into this namespace do not name it. */
const DEFAULT_NAMESPACE = 'functions';
const NO_ARGUMENTS = { type: 'object', properties: {} };
const FREE_FORM_SCHEMA = {
  type: 'object',
  properties: { input: { type: 'string', description: "The tool's whole raw input, as its description asks for it." } },
  required: ['input'],
};

/** Fits what the strictest API accepts, and keeps different words different. */
function safeIdentifier(word: string, limit: number): string {
  const safe = word.replace(/[^\w-]/g, '_');
  if (safe === word && word !== '' && word.length <= limit) return word;
  return `${safe.slice(0, limit - 9)}_${shortHash(word, 8)}`;
}

export function portableId(id: string): string {
  return safeIdentifier(id, LONGEST_ID);
}

export function portableName({ name, namespace = DEFAULT_NAMESPACE }: Pick<ToolSpec, 'name' | 'namespace'>): string {
  return safeIdentifier(namespace === DEFAULT_NAMESPACE ? name : `${namespace}__${name}`, LONGEST_NAME);
}

export function portableTool(tool: ToolSpec, freeForm: boolean): ToolSpec {
  const schema = freeForm ? FREE_FORM_SCHEMA : (tool.schema ?? NO_ARGUMENTS);
  return { name: portableName(tool), description: tool.description, schema, deferred: false };
}

export function portableCall(call: ToolCallBlock): ToolCallBlock {
  const input = isObject(call.input) ? call.input : { input: call.input };
  return { type: 'tool-call', id: portableId(call.id), name: portableName(call), input };
}

/** The call as the agent expects it. An unknown tool or broken arguments are left for the agent to refuse. */
export function nativeCall(call: ToolCallBlock, tools: ToolMap): ToolCallBlock {
  const { name, namespace, freeForm } = tools.get(call.name) ?? { name: call.name };
  const text = asString(asObject(call.input).input) ?? asString(call.input) ?? JSON.stringify(call.input);
  return {
    type: 'tool-call',
    id: call.id,
    name,
    ...(namespace && namespace !== DEFAULT_NAMESPACE && { namespace }),
    input: freeForm ? text : asObject(call.input),
  };
}
