import type { VNode } from 'preact';
import type { CacheOverview } from '#server/model/api/overview.ts';
import { ago, formatTokens, plural } from '#server/model/format.ts';
import type { Footprint, Verdict } from '#server/model/insights.ts';
import { turnLink } from '../lib/address.ts';
import { runTitle } from '../lib/words.ts';
import { Money, Tag } from '../ui/parts.tsx';
import { ShowMore, useFirstRows } from './cut.tsx';

export const MORE_MISSES = 20;
const VERDICT_TONES: Partial<Record<Verdict, string>> = { keep: 'ok', defer: 'warn', filter: 'warn' };

interface MissesProps {
  cache: CacheOverview;
  now: number;
  onMore(): void;
}

export function Misses({ cache: { misses, moreMisses, runs }, now, onMore }: MissesProps): VNode {
  if (misses.length === 0)
    return <p class="note">{runs === 0 ? 'No run in this time.' : `No miss in ${plural(runs, 'run')}.`}</p>;
  return (
    <>
      <table>
        <tbody>
          {misses.map(({ turnId, runId, title, parent, detail, at, tokens, extra }) => (
            <tr key={turnId}>
              <td class="wide">
                <a class="clip" href={turnLink(runId, turnId, 'usage')}>
                  {runTitle({ id: runId, title, parent })}
                </a>
                <div class="clip dim" title={detail}>
                  {detail}
                </div>
              </td>
              <td class="figure dim">{ago(at, now)}</td>
              <td class="figure dim">{formatTokens(tokens)}</td>
              <td class="figure">
                <Money of={extra} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <ShowMore count={moreMisses} step={MORE_MISSES} onClick={onMore} />
    </>
  );
}

export function Capabilities({ footprint: { capabilities, sessions } }: { footprint: Footprint }): VNode {
  const [shown, more] = useFirstRows(capabilities);
  if (sessions === 0)
    return <p class="note">No session was recorded in this time. A transcript does not say what was on offer.</p>;
  if (capabilities.length === 0)
    return <p class="note">No MCP server or skill was on offer in {plural(sessions, 'recorded session')}.</p>;
  return (
    <>
      <table>
        <thead>
          <tr>
            <th>MCP server or skill</th>
            <th class="figure">Tokens</th>
            <th class="figure">Used in</th>
            <th class="figure">Cost</th>
            <th />
          </tr>
        </thead>
        <tbody>
          {shown.map(({ agent, kind, name, tokens, usedSessions, eligibleSessions, cost, verdict, suggestion }) => (
            <tr key={agent + kind + name} title={suggestion ?? undefined}>
              <td class="wide">
                <div class="clip">
                  {name}{' '}
                  <span class="dim">
                    {agent} {kind}
                  </span>
                </div>
              </td>
              <td class="figure">{formatTokens(tokens)}</td>
              <td class="figure">
                {usedSessions} of {eligibleSessions}
              </td>
              <td class="figure">
                <Money of={cost} />
              </td>
              <td>
                <Tag tone={VERDICT_TONES[verdict]}>{verdict}</Tag>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}
