import type { VNode } from 'preact';
import { joinFacts } from '#server/model/events/core.ts';
import { formatAge, formatLaunchers, formatPercent } from '#server/model/format.ts';
import { bandOf } from '#server/model/sparkline.ts';
import { type AgentStatus, troubleWord } from '#server/model/status.ts';
import { turnLink } from '../lib/address.ts';
import { useLaunchers } from '../lib/hub-state.ts';
import { projectNamer } from '../lib/project-names.ts';
import { percent } from '../lib/words.ts';
import { troubleOf } from '../ui/health.tsx';
import { Money, Tag } from '../ui/parts.tsx';
import { Sentence } from '../ui/states.tsx';

const ATTENTION: Record<AgentStatus['attention'], [words: string, tone: string]> = {
  'needs-you': ['needs you', 'high'],
  watch: ['watch', 'warn'],
  fine: ['fine', 'ok'],
};
const TREND_TURNS = 20;

function Trend({ shares }: { shares: (number | null)[] }): VNode {
  return (
    <span class="trend" title="Share of the context window in its latest turns">
      {shares.slice(-TREND_TURNS).map((share, index) => (
        <i key={index} class={share === null ? 'c6' : bandOf(share)} style={{ height: percent(share ?? 0) }} />
      ))}
    </span>
  );
}

function Agent({ agent, folder, now }: { agent: AgentStatus; folder: string | null; now: number }): VNode {
  const { runId, name, state, signals, context, pane, branch } = agent;
  const [signal] = signals;
  const [words, tone] = ATTENTION[agent.attention];
  const trouble = troubleOf(agent);
  const why =
    trouble?.reason ?? signal?.reason ?? agent.activity ?? (pane?.link.kind === 'none' ? pane.link.reason : '');
  const word = troubleWord(agent);
  const age = formatAge(now - (word && signal ? signal.since : agent.stateSince));
  return (
    <a class="agent" href={runId === null ? undefined : turnLink(runId, signal?.turnIds.at(-1))}>
      <span>
        <Tag tone={tone}>{words}</Tag>
      </span>
      <span>
        <b class="clip">{name}</b>
        <small class="dim clip" title={agent.cwd ?? undefined}>
          {joinFacts(agent.agent, folder, branch)}
        </small>
      </span>
      <span class={word ? 'high' : 'dim'}>
        {word ?? state}
        {age !== 'now' && ` ${age}`}
      </span>
      <span class={`reason ${trouble?.tone ?? 'dim'}`} title={why}>
        {why}
      </span>
      <Trend shares={context.trend} />
      <span class="figure">{formatPercent(context.trend.at(-1) ?? null)}</span>
      <Money of={agent.spend} />
    </a>
  );
}

export function Agents({ agents, now }: { agents: AgentStatus[]; now: number }): VNode {
  const launchers = useLaunchers();
  const nameOf = projectNamer(agents.flatMap(({ cwd }) => cwd ?? []));
  if (agents.length === 0)
    return (
      <p class="note">
        <Sentence text={`No agent is running. Start one with ${formatLaunchers(launchers)}.`} />
      </p>
    );
  return (
    <div class="agents">
      {agents.map((agent) => (
        <Agent key={agent.key} agent={agent} folder={agent.cwd && nameOf(agent.cwd)} now={now} />
      ))}
    </div>
  );
}
