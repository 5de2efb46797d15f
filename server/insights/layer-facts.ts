// What a shell or MCP event is about. It is worked out on reading, from the event's payload and the event that it answers.
import { partsOf } from '#server/agents/registry.ts';
import type { EventOf, RunEvent } from '#server/model/event.ts';
import type { McpFacts, ShellFacts } from '#server/model/events/layers.ts';
import { shellQuote } from '#server/model/format.ts';
import { asArray, asObject, asString, type JsonObject, parseJson } from '#server/model/json.ts';
import { openingEvent, readPayload } from '#server/store/events.ts';
import type { Store } from '#server/store/store.ts';

const UNWRAPPERS = partsOf('vocabulary').flatMap(({ unwrapShell }) => unwrapShell ?? []);

function shellFactsOf(argv: readonly string[]): ShellFacts {
  const unwrapped = UNWRAPPERS.map((unwrap) => unwrap(argv)).find(Boolean);
  const [, flags = '', script, ...more] = argv;
  const isScript = /^-\w*c$/.test(flags) && script !== undefined && more.length === 0;
  return unwrapped ?? { command: isScript ? script : shellQuote(...argv) };
}

function messageIn(store: Store, runId: string, event: RunEvent | undefined): JsonObject {
  return asObject(event && parseJson(readPayload(store, runId, event.seq)?.toString() ?? ''));
}

/** A tool reports its own failure in a result, and the protocol's in an error. */
function failureIn({ error, result }: JsonObject): string | undefined {
  if (error) return asString(asObject(error).message) ?? 'error';
  const { isError, content } = asObject(result);
  return isError === true ? (asString(asObject(asArray(content)[0]).text) ?? 'error') : undefined;
}

function mcpFactsOf(store: Store, runId: string, event: EventOf<'mcp.request' | 'mcp.response'>): McpFacts {
  const message = messageIn(store, runId, event);
  const isAnswer = event.kind === 'mcp.response' && event.method === 'tools/call';
  const asked = isAnswer ? messageIn(store, runId, openingEvent(store, runId, event, 'mcp.request')) : message;
  const { name, uri } = asObject(asked.params);
  return { subject: asString(name ?? uri), failure: failureIn(message) };
}

export function withLayerFacts(store: Store, runId: string, event: RunEvent): RunEvent {
  switch (event.kind) {
    case 'shell.exec':
      return { ...event, ...shellFactsOf(event.argv) };
    case 'shell.result': {
      const exec = openingEvent(store, runId, event, 'shell.exec');
      return exec ? { ...event, ...shellFactsOf(exec.argv) } : event;
    }
    case 'mcp.request':
    case 'mcp.response':
      return { ...event, ...mcpFactsOf(store, runId, event) };
    default:
      return event;
  }
}
