// How an agent's status is put into words, for Mission Control and `status` alike.
import { formatAge, formatPercent, oneLine } from '#server/model/format.ts';
import { type AgentStatus, type ContextReading, type Severity, troubleWord } from '#server/model/status.ts';
import { waitingSince } from '#server/signals/attention.ts';

export type Colour = 'red' | 'yellow' | 'green' | 'cyan' | 'dim' | 'reset';

/** Only the terminal's own named colours, which its theme makes readable on light and dark alike. */
export const SEVERITY_COLOURS: Record<Severity, Colour> = { severe: 'red', warning: 'yellow', info: 'cyan' };

export function stateWords(agent: AgentStatus, now: number): { text: string; colour: Colour } {
  const { state } = agent;
  const trouble = troubleWord(agent);
  const age = formatAge(now - (trouble ? waitingSince(agent) : agent.stateSince));
  const isTimed = age !== 'now' && (trouble !== undefined || (state !== 'working' && state !== 'unknown'));
  const colours: Record<typeof state, Colour> = {
    blocked: 'red',
    done: 'green',
    working: 'reset',
    idle: 'dim',
    unknown: 'dim',
  };
  return { text: `${trouble ?? state}${isTimed ? ` ${age}` : ''}`, colour: trouble ? 'red' : colours[state] };
}

/** Why the agent is in its attention group, longest wording first. */
export function reasonWords(agent: AgentStatus): { wordings: string[]; colour: Colour } {
  const {
    state,
    activity,
    pane,
    signals: [worst, ...others],
  } = agent;
  const plain = (text: string, colour: Colour): ReturnType<typeof reasonWords> => ({
    wordings: [oneLine(text)],
    colour,
  });
  if (state === 'blocked') return plain(activity ?? 'waiting for your answer', 'red');
  if (worst) {
    const labels = worst.labels.map((label) => oneLine(label));
    const [longest = worst.kind] = labels;
    const headline = others.length > 0 ? `${longest} (+${others.length})` : longest;
    const withActivity = activity ? [`${headline} · ${oneLine(activity)}`] : [];
    // The state says `stopped` already, so the start of the error tells more than a shorter label would.
    const shorter = worst.kind === 'stopped' ? [] : labels;
    return { wordings: [...withActivity, headline, ...shorter], colour: SEVERITY_COLOURS[worst.severity] };
  }
  if (pane?.link.kind === 'none') return plain(pane.link.reason, 'dim');
  if (activity) return plain(activity, 'reset');
  if (state === 'done') return plain('finished, and not yet seen', 'reset');
  return plain(agent.turns === 0 && agent.link === 'recorded' && state === 'idle' ? 'ready for a prompt' : '', 'dim');
}

export function linkWord({ link, pane }: AgentStatus): string {
  if (link === 'recorded') return 'exact';
  if (link === 'none') return 'not linked';
  return pane?.link.kind === 'transcript' && pane.link.inferred ? 'inferred' : 'transcript';
}

/** `52%`, `~52%` of a window that is a guess, or `?`. */
export function contextWords({ trend, window }: ContextReading): string {
  const share = trend.at(-1) ?? null;
  if (share !== null && share > 9.99) return '>999%';
  return `${share !== null && window?.source === 'assumed' ? '~' : ''}${formatPercent(share)}`;
}
