// Gives the messages of OpenCode 1 and 2 one form.
import type { Block, ToolResultBlock } from '#server/model/conversation.ts';
import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from '#server/model/json.ts';
import { timeOf } from '../transcript/format.ts';
import { exitLine, SHELL_TOOLS } from './vocabulary.ts';

export interface Session {
  id: string;
  /** Another than `id` for a subagent. */
  rootId: string;
  cwd: string;
  title: string | null;
  createdAt: number;
  /** Only OpenCode 2 says. */
  forkedFrom?: string;
}

export interface Entry {
  id: string;
  /** `call` is a model call, and `summary` one that compacts. */
  kind: 'input' | 'call' | 'summary' | 'other';
  createdAt?: number;
  /** When the answer began. */
  answeredAt?: number;
  /** When the call and all its tools had ended. Its usage is written only then. */
  completedAt?: number;
  blocks: Block[];
  results: ToolResultBlock[];
  model?: string;
  agent?: string;
  tokens?: unknown;
  finish?: string;
  error?: { isAbort: boolean; message: string; status?: number };
  /** Set where a compaction begins, to what started it. */
  compaction?: string;
  /** Why it cannot be read. */
  problem?: string;
}

const UNKNOWN_FORM = 'The message is in a form that this herdlens does not know.';
/** A call in one of these states is still being written. */
const UNSENT: unknown[] = ['pending', 'streaming'];

/** `opencode run` puts quotes around an argument that has a space in it. */
function unquoted(text: string): string {
  const inner = text.slice(1, -1);
  const isQuoted = /^".* .*"$/s.test(text) && !/(?<!\\)"/.test(inner);
  return isQuoted ? inner.replaceAll('\\"', '"') : text;
}

function inputText(text: unknown, isAdded: unknown): Block {
  const words = asString(text) ?? '';
  return isAdded ? { type: 'text', text: words, label: 'synthetic' } : { type: 'text', text: unquoted(words) };
}

function toolOf(part: JsonObject): { id: string; name: string } {
  return { id: asString(part.callID ?? part.id) ?? '', name: asString(part.tool ?? part.name) ?? '' };
}

function replyBlocks(part: JsonObject): Block[] {
  const text = asString(part.text) ?? '';
  if (part.type === 'text') return [{ type: 'text', text }];
  if (part.type === 'reasoning') return [{ type: 'thinking', text }];
  const { status, input } = asObject(part.state);
  if (part.type !== 'tool' || UNSENT.includes(status)) return [];
  return [{ type: 'tool-call', ...toolOf(part), input: input ?? {} }];
}

/** OpenCode 1 keeps a command's exit code beside its output, and does not tell the model. */
function resultsOf(part: JsonObject): ToolResultBlock[] {
  const { status, output, content, error, metadata } = asObject(part.state);
  const { id: callId, name } = toolOf(part);
  const result = (text: string, isError?: boolean): ToolResultBlock[] => [
    { type: 'tool-result', callId, content: [{ type: 'text', text }], isError },
  ];
  if (status === 'error') return result(asString(asObject(error).message ?? error) ?? '', true);
  if (status !== 'completed') return [];
  const texts = asArray(content).flatMap((each) => asString(asObject(each).text) ?? []);
  const text = asString(output) ?? texts.join('\n');
  const exitCode = asNumber(asObject(metadata).exit);
  if (!SHELL_TOOLS.includes(name)) return result(text, false);
  return result(exitCode === undefined || text.endsWith(exitLine(exitCode)) ? text : text + exitLine(exitCode));
}

function errorOf(error: unknown): Entry['error'] {
  if (!isObject(error)) return undefined;
  const { name, type, message, status, statusCode } = { ...error, ...asObject(error.data) };
  const isAbort = name === 'MessageAbortedError' || type === 'aborted';
  return { isAbort, message: asString(message ?? name ?? type) ?? '', status: asNumber(statusCode ?? status) };
}

function emptyEntry(id: string, { time }: JsonObject): Entry {
  return { id, kind: 'other', createdAt: timeOf(asObject(time).created), blocks: [], results: [] };
}

function callEntry(id: string, message: JsonObject, parts: JsonObject[]): Entry {
  const { time, modelID, model, agent, mode, tokens, finish, error } = message;
  const entry = { ...emptyEntry(id, message), completedAt: timeOf(asObject(time).completed) };
  // A command that the user ran with `!` is written as an answer that ends for no reason.
  if (entry.completedAt && !finish && !error && !asObject(tokens).output) return entry;
  return {
    ...entry,
    kind: 'call',
    blocks: parts.flatMap(replyBlocks),
    results: parts.flatMap(resultsOf),
    model: asString(modelID ?? asObject(model).id),
    agent: asString(agent ?? mode),
    tokens,
    finish: asString(finish),
    error: errorOf(error),
  };
}

export function v1Entry(id: string, message: JsonObject, parts: JsonObject[], firstPartAt: number | undefined): Entry {
  if (message.role === 'assistant') {
    const call = { ...callEntry(id, message, parts), answeredAt: firstPartAt };
    return message.summary === true ? { ...call, kind: 'summary' } : call;
  }
  const entry = emptyEntry(id, message);
  if (message.role !== 'user') return { ...entry, problem: UNKNOWN_FORM };
  const compaction = parts.find(({ type }) => type === 'compaction');
  if (compaction) return { ...entry, compaction: compaction.auto ? 'auto' : 'manual' };
  const texts = parts.filter(({ type, ignored }) => type === 'text' && !ignored);
  return { ...entry, kind: 'input', blocks: texts.map(({ text, synthetic }) => inputText(text, synthetic)) };
}

export function v2Entry(id: string, type: string | undefined, message: JsonObject): Entry {
  const entry = emptyEntry(id, message);
  if (type === 'user' || type === 'synthetic')
    return { ...entry, kind: 'input', blocks: [inputText(message.text, type === 'synthetic')] };
  if (type === 'assistant') {
    const { content } = message;
    return Array.isArray(content) ? callEntry(id, message, content.map(asObject)) : { ...entry, problem: UNKNOWN_FORM };
  }
  if (type !== 'compaction') return message.tokens ? { ...entry, problem: UNKNOWN_FORM } : entry;
  const call = callEntry(id, { ...message, finish: 'stop' }, [{ type: 'text', text: message.summary }]);
  const compaction = message.status === 'completed' ? (asString(message.reason) ?? 'auto') : undefined;
  return { ...call, kind: message.tokens ? 'summary' : 'other', completedAt: entry.createdAt, compaction };
}
