import { resolve } from 'node:path';
import { EXAMPLE_AGENT } from '#server/agents/registry.ts';
import { renderViewer } from '#server/hub/viewer.ts';
import { HerdlensError } from '#server/model/error.ts';
import { formatBytes, oneLine, plural } from '#server/model/format.ts';
import type { Position } from '#server/model/prompt.ts';
import type { Run } from '#server/model/run.ts';
import { seqAt } from '#server/prompts/position.ts';
import { filesOf, whyNoSnapshots } from '#server/snapshots/checkpoints.ts';
import { referencesOf } from '#server/store/content.ts';
import { readEvents } from '#server/store/events.ts';
import { redactionCounts } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';
import { turnsOfRun } from '#server/store/turns.ts';
import { chainCard } from './cards/chain.ts';
import { graphCard } from './cards/graph.ts';
import { cardWriter } from './cards/write.ts';
import { chainTo, type Hop, subjectOf } from './graph/chain.ts';
import type { Graph } from './graph/edges.ts';
import { graphOf, requireNode } from './graph/graph.ts';
import { packRunFile } from './run-file.ts';
import { exportTrace, streamTrace } from './trace/export.ts';
import { writeTraceFolder } from './trace/folder.ts';
import { readTrace } from './trace/import/read.ts';
import { type Written, writeExport } from './write-file.ts';

export type ExportForm = 'html' | 'herdlens' | 'trace' | 'card' | 'graph-card';

export interface ExportOptions {
  form: ExportForm;
  /** A file, or for a trace a folder. A card's ending picks its format. */
  path: string;
  cwd: string;
  /** The event that a card explains. */
  to?: Position;
  /** Puts the snapshots in a `.herdlens` file or a trace. */
  fs?: boolean;
  /** Draws the prompt and the failure's output on a card. */
  content?: boolean;
  /** Told what the export holds, once nothing can refuse it. */
  onNotice?(text: string): void;
}

export interface Exported extends Written {
  runId: string;
}

type Exporter = (store: Store, run: Run, options: ExportOptions) => Promise<Written>;

const HOLDS_ALL = 'It holds every request and answer whole: system prompts, prompts and tool output.';
const HOLDS_TIMELINE = [
  'It holds only the timeline, which may have prompts, answers, tool calls and their output.',
  `herdlens does not have this run's requests, so nobody can replay or fork it. For that, record a run with \`herdlens ${EXAMPLE_AGENT}\` or \`herdlens record\`.`,
].join('\n');
const READ_IT = 'Redaction knows only what looks like a secret, so look through it before you send it.';
const CARD_WITH_CONTENT = 'The card shows the prompt, the commands and their errors, so look at it before you post it.';
const CARD_WITHOUT_CONTENT = [
  'The card shows commands and file names, and a command may hold source code, so look at it before you post it.',
  "It leaves out your prompt and the error's text. Add --content to draw them.",
].join('\n');

function announcement(store: Store, run: Run, { path, bytes }: Written, ...contents: string[]): string {
  const secrets = Object.values(redactionCounts(store, run.id)).reduce((sum, count) => sum + count, 0);
  const counts = `${plural(readEvents(store, run.id).length, 'event')}, ${plural(secrets, 'secret')} redacted`;
  return [
    `Writing ${run.id} to ${path}: ${formatBytes(bytes)}, ${counts}, recorded in ${oneLine(run.cwd)}.`,
    ...contents,
    READ_IT,
  ].join('\n');
}

async function exportHtml(store: Store, run: Run, { path, onNotice }: ExportOptions): Promise<Written> {
  const html = await renderViewer(store, run);
  const contents =
    'It holds the prompts, the answers, tool calls and commands with their output, and the names of changed files.';
  const written = writeExport(path, html);
  onNotice?.(announcement(store, run, written, contents));
  return written;
}

/** A transcript, a pane's snapshots and some traces lack what a replay plays back. */
function hasRequests(store: Store, run: Run): boolean {
  const turns = turnsOfRun(store, run.id);
  if (turns.length === 0) return run.kind !== 'transcript' && run.kind !== 'pane';
  return turns.some((turn) => referencesOf(store, turn)?.frame);
}

function aboutTrace(store: Store, run: Run, fs: boolean | undefined): string[] {
  const isReplayable = hasRequests(store, run);
  const holds = isReplayable ? HOLDS_ALL : HOLDS_TIMELINE;
  if (!filesOf(store, run))
    return fs ? [holds, `It has no snapshots. ${oneLine(whyNoSnapshots(store, run), 400)}`] : [holds];
  if (fs) return [holds, "It holds the project's files as well, and those are not redacted."];
  const effect = isReplayable ? ", so a replay starts from the reader's own, and it can't be forked" : '';
  return [holds, `The project's files stay out${effect}. Add --fs to send them.`];
}

async function exportFolder(store: Store, run: Run, { path, fs, onNotice }: ExportOptions): Promise<Written> {
  const bytes = await writeTraceFolder(path, (addFile) => streamTrace(store, run, addFile, { fs }));
  const written = { path, bytes };
  onNotice?.(announcement(store, run, written, ...aboutTrace(store, run, fs)));
  return written;
}

async function exportFile(store: Store, run: Run, { path, fs, onNotice }: ExportOptions): Promise<Written> {
  const files = await exportTrace(store, run, { fs, compact: true });
  // A run past an import's limits is refused now, and not on the reader's machine.
  readTrace(files);
  const written = writeExport(path, packRunFile(files));
  onNotice?.(announcement(store, run, written, ...aboutTrace(store, run, fs)));
  return written;
}

/** A card is made to be posted, so its paths start in the run's folder and not in somebody's home. */
function cardGraph(store: Store, run: Run): Graph {
  const graph = graphOf(store, run);
  const shorten = (text: string): string => {
    const inProject = text.replaceAll(`${run.cwd}/`, '');
    return run.env.HOME ? inProject.replaceAll(`${run.env.HOME}/`, '~/') : inProject;
  };
  return { ...graph, nodes: graph.nodes.map((node) => ({ ...node, detail: shorten(node.detail) })) };
}

function chainIn(graph: Graph, to: number | undefined): Hop[] {
  const subject = to === undefined ? subjectOf(graph) : requireNode(graph, to);
  return subject ? chainTo(graph, subject.seq) : [];
}

/** The shell's own result holds no output. That is in the result of the call that ran the command. */
function withErrorOutput({ nodes, edges }: Graph, chain: Hop[]): Hop[] {
  const [call, last] = [chain.at(-3)?.node, chain.at(-1)];
  if (last?.node.kind !== 'shell.result' || !last.node.failed) return chain;
  const effects = new Set(edges.flatMap(({ from, to }) => (from === call?.seq ? to : [])));
  const result = nodes.find(({ seq, kind, failed }) => effects.has(seq) && kind === 'tool.result' && failed);
  return chain.with(-1, { ...last, node: { ...last.node, detail: result?.detail || last.node.detail } });
}

async function exportChain(store: Store, run: Run, { path, to, content, onNotice }: ExportOptions): Promise<Written> {
  const graph = cardGraph(store, run);
  const chain = chainIn(graph, seqAt(store, run.id, to));
  if (chain.length > 0) {
    const write = cardWriter(path);
    onNotice?.(content ? CARD_WITH_CONTENT : CARD_WITHOUT_CONTENT);
    return write(chainCard(run, content ? withErrorOutput(graph, chain) : chain, content));
  }
  throw new HerdlensError(
    'nothing-to-explain',
    `Nothing failed in ${run.id}, and no file changed. Name an event with --to SEQ, or draw the run with --graph-card.`,
  );
}

async function exportGraph(store: Store, run: Run, { path, to }: ExportOptions): Promise<Written> {
  const graph = cardGraph(store, run);
  return cardWriter(path)(graphCard(run, graph, chainIn(graph, seqAt(store, run.id, to))));
}

const EXPORTERS: Record<ExportForm, Exporter> = {
  html: exportHtml,
  herdlens: exportFile,
  trace: exportFolder,
  card: exportChain,
  'graph-card': exportGraph,
};

export async function exportRun(store: Store, run: Run, options: ExportOptions): Promise<Exported> {
  const written = await EXPORTERS[options.form](store, run, { ...options, path: resolve(options.cwd, options.path) });
  return { runId: run.id, ...written };
}
