// The words with which one agent names its tools, wraps their results and adds text to a prompt. Readers often don't
// know the agent (an `exec` run may start any), so they use all vocabularies together.
import type { ToolCallBlock } from '#server/model/conversation.ts';
import type { ShellFacts } from '#server/model/events/layers.ts';
import type { ContextCategory } from '#server/model/insights.ts';
import type { JsonObject } from '#server/model/json.ts';
import type { BareResult, ToolUse } from '#server/model/tool.ts';

export interface InnerCall {
  name: string;
  /** Its arguments, or the text of a free-form tool. */
  input: unknown;
}

export interface InnerResult extends BareResult {
  /** Of the tool that gave it, where a script's output shows that. */
  kind?: ToolUse['kind'];
}

/** A memory file or a skill that the agent pastes into a prompt. */
export interface PromptDocument {
  /** Matches its first line. The first group is its name. */
  opening: RegExp;
  /** Matches the first line after it, where the agent adds more to the same text. */
  end?: RegExp;
  category: 'memory' | 'skills';
  /** Added to the name, when the opening names only a folder or nothing. */
  suffix?: string;
}

/** A list of skills or MCP servers in a prompt. */
export interface PromptList {
  opening: RegExp;
  item: RegExp;
  /** The first line, after an item, that is no longer part of the list. */
  end: RegExp;
  category: ContextCategory;
}

/** One item of an agent's to-do list. An update may leave out what stays the same. */
export interface Todo {
  id?: string;
  text?: string;
  /** `pending`, `in_progress`, `completed` or `cancelled`; `deleted` takes it off the list. */
  status?: string;
}

/** What a call says of the agent's plan: its text, the whole to-do list, or some of the list's items. */
export type PlanChange = { text: string | undefined } | { list: Todo[] } | { updates: Todo[] };

export interface Vocabulary {
  tools: Partial<Record<ToolUse['kind'], string[]>>;
  /** The tools with which the agent asks its user something. */
  questionTools?: string[];
  /** The tools that read more output from a command that is still running. */
  pollTools?: string[];
  /** The tools with which the agent keeps a plan or a to-do list, by name. */
  planTools?: Record<string, (input: JsonObject, output: string) => PlanChange>;
  /** The tag in which it puts a plan in a reply. */
  planTag?: string;
  /** For a tool that only calls other tools. */
  unwrapCall?(call: ToolCallBlock): InnerCall[] | undefined;
  /** Reads the arguments that the agent gives a shell. Undefined if this agent did not wrap them. */
  unwrapShell?(argv: readonly string[]): ShellFacts | undefined;

  /** Unwraps a result that the API does not flag as a success or an error. Undefined if this agent did not wrap it. */
  unwrapResult?(text: string): InnerResult[] | undefined;
  /** Unwraps a result that is flagged as an error. Undefined if this agent did not wrap it. */
  unwrapError?(text: string): BareResult | undefined;
  /** An unflagged result that starts with one of these is a failure. */
  failureOpenings?: string[];
  /** Matches the unwrapped result of a call that the user refused or interrupted. */
  declined?: RegExp;
  /** Fields of a result that differ each time the same command runs. */
  volatileFields?: string[];

  /** The tags in which the agent adds its own words to a user message. */
  addedTags?: string[];
  /** A user message that starts with one of these was written by the agent. */
  addedOpenings?: string[];
  /** Matches the agent's note, before a prompt, that the user stopped the one before. */
  interruption?: RegExp;
  /** The tag that the agent puts around what the user typed. */
  promptTag?: string;
  /** Text in which the agent or an editor has set what the user typed, which is the first group. */
  promptWrappers?: RegExp[];
  /** The tags in which an editor tells of its open files. */
  editorTags?: string[];
  /** Matches the record of a command that the user ran with `!`, at the start of a text. */
  shellCommand?: RegExp;
  /** The summary of a compaction starts with this. What comes before it are copies of earlier prompts. */
  summaryOpening?: string;
  slashCommands?: {
    /** Matches the block that names a command. */
    opening: RegExp;
    /** Matches the block that holds the output of a command that called no model. */
    localOutput: RegExp;
    /** Matches the block of a command whose own text follows in the next block. */
    expanded: RegExp;
    /** The command as the user typed it. */
    read(text: string): string | undefined;
  };
  documents?: PromptDocument[];
  lists?: PromptList[];
}

/** Agents list their skills alike, under headings of their own. */
export const SKILL_LIST: Omit<PromptList, 'opening'> = {
  item: /^- (\S+?)(?::\s|:?$)/,
  end: /^(?:$|#|<\/|The following )/,
  category: 'skills',
};

export function exited(code: string | number | undefined, output: string): BareResult {
  if (code === undefined) return { status: 'unknown', exitCode: null, output };
  return { status: Number(code) === 0 ? 'ok' : 'failed', exitCode: Number(code), output };
}

export function textInTag(text: string, tag: string): string | undefined {
  const start = text.indexOf(`<${tag}>`);
  const end = text.lastIndexOf(`</${tag}>`);
  return start === -1 || end < start ? undefined : text.slice(start + tag.length + 2, end).trim();
}
