// Writes a seeded synthetic history as Claude Code transcripts, for import and scale benchmarks,
// and returns the totals a correct importer arrives at.
//
//   DIR/projects/<slug>/<session>.jsonl
//   DIR/projects/<slug>/<session>/subagents/agent-<id>.jsonl      most with an agent-<id>.meta.json
//   DIR/projects/<slug>/<session>/subagents/workflows/wf_<id>/agent-<id>.jsonl
//
// A turn is one API response, that is, one message id. What an importer has to get right:
//   - a response takes one line per content block; only its last line has the final output count;
//   - subagent lines name their parent in `sessionId`, and their files lie at two depths;
//   - an API error is an assistant line with model "<synthetic>" and no usage to count;
//   - bookkeeping lines come in between, some without a timestamp.
import { existsSync, mkdirSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { addUsage, bounded, emptyTotals, prose, random, remark, tokens, toolExchange, usageOf } from './load.mjs';

const DAY_MS = 86_400_000;
const MAX_STEP_MS = 12_000; // between two lines
const MAX_LINES_PER_TURN = 12;
const COMPACT_AT_TOKENS = 160_000;
const MAIN_MODELS = ['claude-opus-4-6', 'claude-sonnet-4-6', 'claude-sonnet-4-6'];
const SUBAGENT_MODEL = 'claude-haiku-4-5-20251001';

/** Sessions share 100 branches, and every tenth has its first 100 lines on `main`. */
function branchAt({ summary: { sessions } }, line) {
  return sessions % 10 === 0 && line < 100 ? 'main' : `task-${sessions % 100}`;
}

/** One transcript file being built: chains each line to the one before and advances the session's clock. */
function transcript(session, agentId) {
  const { r, cwd, sessionId } = session;
  const lines = [];
  let parentUuid = null;
  return {
    lines,
    bare: (line) => lines.push(line),
    add(fields) {
      session.clock += r.int(20, MAX_STEP_MS);
      const uuid = r.uuid();
      lines.push({
        parentUuid,
        isSidechain: Boolean(agentId),
        userType: 'external',
        entrypoint: 'cli',
        cwd,
        sessionId,
        version: '2.1.0',
        gitBranch: branchAt(session, lines.length),
        agentId,
        ...fields,
        uuid,
        timestamp: new Date(session.clock).toISOString(),
      });
      parentUuid = uuid;
      return uuid;
    },
    compact(preTokens) {
      this.add({
        parentUuid: null,
        logicalParentUuid: parentUuid,
        type: 'system',
        subtype: 'compact_boundary',
        content: 'Conversation compacted',
        compactMetadata: { trigger: 'auto', preTokens },
      });
      this.add({ type: 'user', message: { role: 'user', content: remark(r, 4000) }, isCompactSummary: true });
    },
  };
}

/** The structured copy of a tool's output that is stored beside the tool_result block. */
function toolUseResult({ name, input }, { content, is_error }) {
  if (is_error) return `Error: ${content}`;
  if (name === 'Bash') return { stdout: content, stderr: '', interrupted: false, isImage: false };
  if (name === 'Read') return { type: 'text', file: { filePath: input.file_path, content } };
  if (name === 'Edit') return { filePath: input.file_path, oldString: input.old_string, newString: input.new_string };
  return name === 'Grep' ? { mode: 'content', content } : [{ type: 'text', text: content }];
}

function addResponse(file, r, { model, content, stop_reason, usage }) {
  const head = { model, id: r.id('msg'), type: 'message', role: 'assistant' };
  const requestId = r.id('req');
  for (const block of content) {
    const state =
      block === content.at(-1) ? { stop_reason, usage } : { stop_reason: null, usage: { ...usage, output_tokens: 1 } };
    file.add({ type: 'assistant', requestId, message: { ...head, content: [block], stop_sequence: null, ...state } });
  }
}

function addApiError(file, r) {
  const message = {
    model: '<synthetic>',
    id: r.uuid(),
    type: 'message',
    role: 'assistant',
    content: [{ type: 'text', text: 'API Error: 529 Overloaded' }],
    stop_reason: 'stop_sequence',
    stop_sequence: '',
    usage: usageOf({ input: 0, read: 0, written: 0, output: 0 }),
  };
  file.add({ type: 'assistant', isApiErrorMessage: true, message });
}

/** An Agent call with its result, and `start`, which writes the files of the subagent behind it. */
function delegation(session, turns) {
  const { r } = session;
  const agentId = `a${r.hex(16)}`;
  const input = {
    description: prose(r, 10),
    prompt: remark(r, 300),
    subagent_type: r.pick(['Explore', 'general-purpose']),
  };
  const use = { type: 'tool_use', id: r.id('toolu'), name: 'Agent', input };
  const content = [{ type: 'text', text: remark(r, 400) }];
  const start = () => {
    const folder = r.chance(0.2) ? join('subagents', 'workflows', `wf_${r.hex(8)}`) : 'subagents';
    const stem = join(session.stem, folder, `agent-${agentId}`);
    const meta = { agentType: input.subagent_type, description: input.description, toolUseId: use.id };
    writeThread(session, { stem, turns, model: SUBAGENT_MODEL, agentId, prompt: input.prompt });
    if (r.chance(0.75)) writeFileSync(`${stem}.meta.json`, JSON.stringify(meta));
  };
  const result = { tool_use_id: use.id, type: 'tool_result', content };
  return { use, result, start, detail: { status: 'completed', agentId, content } };
}

/** Writes one conversation of `turns` responses, those of the subagents it starts included. */
function writeThread(session, { stem, turns, model, agentId, prompt }) {
  const { r, cwd, resultBytes, summary } = session;
  const file = transcript(session, agentId);
  const ttl = agentId ? '5m' : session.ttl;
  let read = 0;
  let pending = agentId ? 9000 : 21_000; // system prompt and tools
  let asking = true;

  for (let left = turns - 1; left >= 0; left--) {
    if (read > COMPACT_AT_TOKENS) {
      file.compact(read);
      [read, pending] = [0, 23_000];
      summary.compactions++;
    }
    if (asking) {
      const content = prompt ?? remark(r, r.int(40, 400));
      const messageId = file.add({ type: 'user', message: { role: 'user', content } });
      const snapshot = { messageId, trackedFileBackups: {}, timestamp: new Date(session.clock).toISOString() };
      if (!agentId) file.bare({ type: 'file-history-snapshot', messageId, snapshot, isSnapshotUpdate: false });
      pending += tokens(content);
    }
    if (r.chance(0.005)) {
      addApiError(file, r);
      summary.apiErrorLines++;
    }

    asking = left === 0 || (!agentId && r.chance(0.12));
    const delegated = !asking && !agentId && left > 20 && r.chance(0.025) ? r.int(3, 20) : 0;
    const exchanges = [];
    if (delegated) exchanges.push(delegation(session, delegated));
    for (let n = asking || delegated ? 0 : r.pick([1, 1, 1, 1, 2]); n > 0; n--) {
      exchanges.push(toolExchange(r, cwd, r.int(resultBytes >> 2, (resultBytes * 7) >> 2)));
    }
    left -= delegated;

    const content = [];
    if (r.chance(0.4)) content.push({ type: 'thinking', thinking: prose(r, 200), signature: r.chars(160) });
    if (asking || r.chance(0.6)) content.push({ type: 'text', text: remark(r, asking ? 500 : 80) });
    content.push(...exchanges.map(({ use }) => use));
    const usage = usageOf({ input: r.int(1, 9), read, written: pending, output: tokens(content), ttl });
    addResponse(file, r, { model, content, stop_reason: asking ? 'end_turn' : 'tool_use', usage });
    summary.byModel[model] ??= emptyTotals();
    for (const totals of [summary.total, summary[agentId ? 'subagents' : 'main'], summary.byModel[model]]) {
      addUsage(totals, usage);
    }
    read += pending;
    pending = usage.output_tokens;

    for (const { use, result, start, detail } of exchanges) {
      start?.();
      file.add({
        type: 'user',
        message: { role: 'user', content: [result] },
        toolUseResult: detail ?? toolUseResult(use, result),
      });
      pending += tokens(result);
      summary.toolCalls++;
      if (result.is_error) summary.toolErrors++;
    }
    if (asking && !agentId) file.add({ type: 'system', subtype: 'turn_duration', durationMs: r.int(4000, 240_000) });
  }
  if (!agentId) file.bare({ type: 'last-prompt', lastPrompt: prose(r, 40), sessionId: session.sessionId });

  const path = `${stem}.jsonl`;
  const text = file.lines.map((line) => `${JSON.stringify(line)}\n`).join('');
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  utimesSync(path, new Date(session.clock), new Date(session.clock));
  summary[agentId ? 'subagentFiles' : 'sessions']++;
  summary.bytes += Buffer.byteLength(text);
  summary.lines += file.lines.length;
  summary.assistantLines += file.lines.filter((line) => line.type === 'assistant').length;
}

/** Writes the history and returns its summary. At the default `resultBytes` a turn takes about 6 KB. */
export function history(options) {
  const turns = bounded('turns', options.turns ?? 1000, 1, 1_000_000);
  const projects = bounded('projects', options.projects ?? 8, 1, 1000);
  const span = bounded('days', options.days ?? 10, 1, 3650) * DAY_MS;
  const resultBytes = bounded('result-bytes', options.resultBytes ?? 1500, 0, 20_000);
  const seed = String(options.seed ?? 1);
  const end = new Date(options.end ?? Date.now() - (Date.now() % DAY_MS)).getTime();
  if (Number.isNaN(end)) throw new RangeError(`end must be a date, got ${options.end}`);
  if (!options.dir) throw new RangeError('dir is required');
  const root = join(options.dir, 'projects');
  if (existsSync(root)) throw new RangeError(`${root} exists; synthetic history is never mixed into another`);

  const summary = {
    seed,
    from: new Date(end - span).toISOString(),
    to: new Date(end).toISOString(),
    projects: 0,
    sessions: 0,
    subagentFiles: 0,
    bytes: 0,
    lines: 0,
    assistantLines: 0,
    apiErrorLines: 0,
    compactions: 0,
    toolCalls: 0,
    toolErrors: 0,
    total: emptyTotals(),
    main: emptyTotals(),
    subagents: emptyTotals(),
    byModel: {},
  };
  while (summary.total.turns < turns) {
    const r = random('history', seed, summary.sessions);
    const length = Math.min(turns - summary.total.turns, r.chance(0.15) ? r.int(150, 500) : r.int(2, 80));
    const cwd = `/home/dev/project-${(summary.sessions % projects) + 1}`;
    const sessionId = r.uuid();
    const stem = join(root, cwd.replace(/[^A-Za-z0-9]/g, '-'), sessionId);
    const clock = end - span + r.int(0, span - length * MAX_LINES_PER_TURN * MAX_STEP_MS);
    const session = { r, cwd, sessionId, stem, clock, resultBytes, summary, ttl: r.pick(['5m', '1h']) };
    writeThread(session, { stem, turns: length, model: r.pick(MAIN_MODELS) });
  }
  // A real history's folders are as old as the files in them.
  for (const entry of readdirSync(root, { recursive: true, withFileTypes: true }))
    if (entry.isDirectory())
      utimesSync(join(entry.parentPath, entry.name), new Date(end - DAY_MS), new Date(end - DAY_MS));
  summary.projects = Math.min(projects, summary.sessions);
  return summary;
}

/** A summary's totals, under the names that `usage` gives them. */
export function ledgerTotals({ total }) {
  return {
    turns: total.turns,
    input: total.input_tokens,
    output: total.output_tokens,
    cacheRead: total.cache_read_input_tokens,
    cacheWrite5m: total.ephemeral_5m_input_tokens,
    cacheWrite1h: total.ephemeral_1h_input_tokens,
  };
}
