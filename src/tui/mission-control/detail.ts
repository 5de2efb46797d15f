import { formatSpend } from '#server/model/cost.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { ago, formatDuration, formatPercent, formatTokens, oneLine, plural } from '#server/model/format.ts';
import type { AgentStatus } from '#server/model/status.ts';
import { formatCall } from '#server/model/tool.ts';
import type { AgentDetail } from '#server/signals/detail.ts';
import type { LaneCall } from '#server/store/history.ts';
import { clip } from '#src/terminal/cells.ts';
import { wrap } from '#src/terminal/layout.ts';
import { renderPrompt } from '#src/terminal/prompt.ts';
import type { Frame } from '#src/terminal/screen.ts';
import { dialogLines, type PaneScreen, renderPaneLines } from './pane-screen.ts';
import { type Colour, SEVERITY_COLOURS } from './words.ts';

type Detail = AgentDetail & { paneScreen?: PaneScreen };
type Note = [mark: string, text: string, colour: Colour];

const MOST_CHARACTERS = 600;
const CALL_INDENT = '    ';
const SEVERITY_MARKS = { severe: '!', warning: '!', info: 'i' };
const RESULT_MARKS = { ok: '✓', failed: '✗', declined: '–', unknown: '·' };

function figures(agent: AgentStatus, detail: AgentDetail, now: number): string {
  const {
    context: { tokens, window },
    turns,
    lastTurnAt,
  } = agent;
  const size = window && ` of ${formatTokens(window.tokens)}${window.source === 'known' ? '' : ` (${window.source})`}`;
  return joinFacts(
    `weather ${agent.weather}`,
    tokens !== null && `context ${formatTokens(tokens)}${size ?? ''}`,
    detail.cacheHit !== null && `cache hit ${formatPercent(detail.cacheHit)}`,
    turns > 0 &&
      `${formatSpend(agent.spend)}${detail.isSubscription ? ' at API prices' : ''} in ${plural(turns, 'turn')}`,
    lastTurnAt !== null && `last call ${ago(lastTurnAt, now)}`,
  );
}

function linkNotes({ pane }: AgentStatus): Note[] {
  const link = pane?.link;
  if (link?.kind === 'none') return [['?', `${link.reason} ${link.remedy}`, 'yellow']];
  if (link?.kind !== 'transcript') return [];
  const source = link.inferred ? 'the only transcript that fits this pane' : 'its transcript';
  return [['i', `Not recorded: the figures come from ${source}, which does not show stalls or slow answers.`, 'dim']];
}

function resumeNotes({ spendSinceResume }: AgentDetail): Note[] {
  if (!spendSinceResume) return [];
  const own = `\`list\` and \`recap\` count only this run: ${formatSpend(spendSinceResume)}.`;
  return [['i', `Resumed: the cost here is the whole session's. ${own}`, 'dim']];
}

/** The most pressing first, since the end may not fit. */
function notesOf(agent: AgentStatus, detail: Detail, now: number): Note[] {
  const doing: Note[] = agent.activity ? [['›', agent.activity, agent.state === 'blocked' ? 'red' : 'reset']] : [];
  const hasAnswered = detail.prompts[0]?.outcome === 'answered' && (agent.state === 'done' || agent.state === 'idle');
  const isToldBelow = hasAnswered || (detail.subagents.length > 0 && agent.state !== 'blocked');
  return [
    ...(isToldBelow || detail.paneScreen?.isAsking ? [] : doing),
    ...agent.signals.map(
      ({ severity, reason }): Note => [SEVERITY_MARKS[severity], reason, SEVERITY_COLOURS[severity]],
    ),
    ...detail.subagents.map(({ name, doing }): Note => ['›', `subagent ${name}: ${doing}`, 'reset']),
    ...detail.snoozes.map(
      ({ kind, until }): Note => ['z', `${kind} is snoozed for ${formatDuration(until - now)} more`, 'dim'],
    ),
    ...linkNotes(agent),
    ...resumeNotes(detail),
  ];
}

function renderCall(call: LaneCall, { width, chalk }: Frame): string[] {
  if (!call.result) return [];
  const { status, summary } = call.result;
  const mark = chalk[status === 'failed' ? 'red' : 'dim'](RESULT_MARKS[status]);
  const text = joinFacts(
    formatCall(call),
    status === 'failed' && oneLine(summary),
    status === 'declined' && 'you declined',
  );
  return [`${mark} ${chalk.dim(clip(text, width - 2))}`];
}

/** Each prompt with its calls under it, newest first. */
function renderHistory({ signals }: AgentStatus, { prompts, calls }: AgentDetail, frame: Frame): string[] {
  if (prompts.length === 0) return calls.slice(0, frame.height).flatMap((call) => renderCall(call, frame));
  // The newest reply is what the user came to read. It leaves room for its question, tests and files.
  const replyLines = frame.height - 4;
  const indented = { ...frame, width: frame.width - CALL_INDENT.length };
  return prompts.flatMap((prompt, index) => {
    const isSignalled = index === 0 && signals.some(({ kind }) => kind === 'unverified');
    const until = prompts[index - 1]?.at ?? Number.POSITIVE_INFINITY;
    const own = calls.filter(({ at }) => at >= prompt.at && at < until).slice(0, frame.height);
    return [
      ...renderPrompt(isSignalled ? { ...prompt, unverified: null } : prompt, frame, index === 0 ? replyLines : 0),
      ...own.flatMap((call) => renderCall(call, indented)).map((line) => CALL_INDENT + line),
    ];
  });
}

/** At most `frame.height` lines. */
export function renderDetail(agent: AgentStatus, detail: Detail, now: number, frame: Frame): string[] {
  const { width, height, chalk } = frame;
  const { name, model, pane, runId, cwd } = agent;
  const title = clip(oneLine(name), Math.floor(width / 2));
  const about = oneLine(joinFacts(model ?? agent.agent, pane && `${pane.workspace} ${pane.paneId}`, runId, cwd), 400);
  const heading = clip(`${title} · ${about}`, width);
  const notes = notesOf(agent, detail, now).flatMap(([mark, text, colour]) =>
    wrap(oneLine(text, MOST_CHARACTERS), width - 2).map((line, index) =>
      chalk[colour](`${index ? ' ' : mark} ${line}`),
    ),
  );
  const top = [
    chalk.dim('─'.repeat(width)),
    chalk.bold(heading.slice(0, title.length)) + chalk.dim(heading.slice(title.length)),
  ];
  const { paneScreen } = detail;
  const below = (lines: string[]): Frame => ({ ...frame, height: Math.max(0, height - lines.length) });
  const dialog = paneScreen?.isAsking ? renderPaneLines(dialogLines(paneScreen), below(top)) : [];
  const lines = [
    ...top,
    ...(dialog.length > 0 ? [...dialog, ''] : []),
    ...notes,
    ...wrap(figures(agent, detail, now), width).map((line) => chalk.dim(line)),
  ];
  // Of an agent whose conversation we cannot read, the pane has the last words.
  const isUnread = agent.link === 'none' && paneScreen && !paneScreen.isAsking;
  const rest = isUnread ? renderPaneLines(paneScreen.lines, below(lines)) : renderHistory(agent, detail, below(lines));
  return [...lines, ...rest].slice(0, height);
}
