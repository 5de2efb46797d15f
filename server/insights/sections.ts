// The agents pack memory files, skills and MCP servers into plain text. This takes such text apart by its headings.
import { partsOf } from '#server/agents/registry.ts';
import type { PromptList } from '#server/agents/tools/vocabulary.ts';
import type { ContextCategory } from '#server/model/insights.ts';

export interface Label {
  category: ContextCategory;
  name: string;
  /** The MCP tool that it offers, and whether it holds that tool's schema or only its name. */
  tool?: { name: string; hasSchema: boolean };
  /** A skill's whole text, put there because it was used. Otherwise it is the skill's line in a list. */
  isLoaded?: boolean;
}

/** A document runs to its own end, the text's end or the next document, whatever headings are in it. */
const DOCUMENTS = partsOf('vocabulary').flatMap(({ documents }) => documents ?? []);
const LISTS = partsOf('vocabulary').flatMap(({ lists }) => lists ?? []);

/** Claude lists a deferred tool by its bare name, and Codex a deferred server by its namespace. */
const DEFERRED_MCP = /^(?:mcp__\S+$|- mcp__\S+(?=:)|- mcp__\S+$)/;

export function mcpName(fullName: string): { server: string; tool: string } | undefined {
  const [, server, tool = ''] = /^mcp__(.+?)(?:__(.*))?$/.exec(fullName) ?? [];
  return server === undefined ? undefined : { server, tool };
}

function documentAt(line: string, nextLine = ''): { label: Label; end?: RegExp } | undefined {
  // Codex names a skill on the line after its tag.
  const heading = line === '<skill>' ? line + nextLine : line;
  for (const { opening, end, category, suffix = '' } of DOCUMENTS) {
    const name = opening.exec(heading)?.[1];
    if (name === undefined) continue;
    return { label: { category, name: name + suffix, ...(category === 'skills' && { isLoaded: true }) }, end };
  }
  return undefined;
}

function deferredAt(line: string): Label | undefined {
  const mcp = mcpName(DEFERRED_MCP.exec(line)?.[0].replace(/^- /, '') ?? '');
  if (!mcp) return undefined;
  return { category: 'mcp', name: mcp.server, ...(mcp.tool && { tool: { name: mcp.tool, hasSchema: false } }) };
}

/** Every line of the text goes to exactly one label, and those that no heading claims go to `rest`. */
export function splitSections(text: string, rest: Label): Map<Label, string> {
  const sections = new Map<Label, string>();
  let document: ReturnType<typeof documentAt>;
  let list: PromptList | undefined;
  let item: Label | undefined;
  const lines = text.split('\n');
  for (const [index, line] of lines.entries()) {
    if (document?.end?.test(line)) document = undefined;
    document = documentAt(line, lines[index + 1]) ?? document;
    const opened = LISTS.find(({ opening }) => opening.test(line));
    if (opened || (item && list?.end.test(line))) [list, item] = [opened, undefined];
    const name = list?.item.exec(line)?.[1];
    if (list && name !== undefined) item = { category: list.category, name };
    const label = document?.label ?? item ?? deferredAt(line) ?? rest;
    sections.set(label, `${sections.get(label) ?? ''}${line}\n`);
  }
  return sections;
}
