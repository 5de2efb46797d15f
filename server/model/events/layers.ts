import { formatBytes, formatDuration, oneLine, shellQuote } from '../format.ts';
import { type Describers, type Description, joinFacts } from './core.ts';

/** Never stored: see `withLayerFacts`. */
export interface ShellFacts {
  /** Without what the agent wraps around it. */
  command?: string;
  /** The agent ran it for itself, to read the user's shell settings. */
  isSetUp?: true;
}

/** Never stored either. */
export interface McpFacts {
  /** The tool, prompt or resource. */
  subject?: string;
  failure?: string;
}

/** What happens below the model API. A request and its answer share an `id`. */
export type LayerEvent =
  | { kind: 'shell.exec'; id: string; argv: string[]; cwd: string }
  /** The payload is JSON, `{stdout, stderr}`: the end of each stream that was read. */
  | {
      kind: 'shell.result';
      id: string;
      exitCode: number | null;
      signal: string | null;
      durationMs: number;
      /** Null for a stream that was not read: a terminal, or a stderr that its caller joined to stdout. */
      stdoutBytes: number | null;
      stderrBytes: number | null;
    }
  /** The payload is the JSON-RPC line. A request goes to the server, a response comes from it. */
  | { kind: 'mcp.request' | 'mcp.response'; server: string; method: string | null; id: string | null }
  | { kind: 'net.tunnel'; host: string; port: number; bytesUp: number; bytesDown: number }
  | { kind: 'agent.start'; name: string }
  | { kind: 'agent.handoff'; from: string; to: string }
  | { kind: 'agent.guardrail'; name: string; triggered: boolean }
  | { kind: 'graph.node.start' | 'graph.node.end'; id: string; node: string; error: string | null };

const COMMAND_CHARACTERS = 120;
const SET_UP = "the agent's own set-up";

function describeMcp({
  server,
  method,
  subject,
  failure,
}: { server: string; method: string | null } & McpFacts): Description {
  return { label: server, detail: joinFacts(method, subject, failure), failed: failure !== undefined };
}

export const LAYER_EVENTS: Describers<LayerEvent & ShellFacts & McpFacts> = {
  'shell.exec': ({ argv, command, isSetUp }) => ({
    label: 'run',
    detail: isSetUp ? SET_UP : (command ?? shellQuote(...argv)),
  }),
  'shell.result': ({ exitCode, signal, durationMs, stdoutBytes, stderrBytes, command, isSetUp }) => ({
    label: signal ?? `exit ${exitCode}`,
    detail: joinFacts(
      isSetUp ? SET_UP : command && oneLine(command, COMMAND_CHARACTERS),
      formatDuration(durationMs),
      stdoutBytes !== null && `${formatBytes(stdoutBytes)} out`,
      stderrBytes !== null && `${formatBytes(stderrBytes)} err`,
    ),
    failed: exitCode !== 0,
  }),
  'mcp.request': describeMcp,
  'mcp.response': describeMcp,
  'net.tunnel': ({ host, port, bytesUp, bytesDown }) => ({
    label: `${host}:${port}`,
    detail: `${formatBytes(bytesUp)} up, ${formatBytes(bytesDown)} down, unread`,
  }),
  'agent.start': ({ name }) => ({ label: name, detail: '' }),
  'agent.handoff': ({ from, to }) => ({ label: 'hand-off', detail: `${from} → ${to}` }),
  'agent.guardrail': ({ name, triggered }) => ({
    label: name,
    detail: triggered ? 'triggered' : 'passed',
    failed: triggered,
  }),
  'graph.node.start': ({ node }) => ({ label: node, detail: '' }),
  'graph.node.end': ({ node, error }) => ({ label: node, detail: error ?? '', failed: error !== null }),
};
