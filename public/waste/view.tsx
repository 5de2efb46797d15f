import type { VNode } from 'preact';
import { formatSpend } from '#server/model/cost.ts';
import { ago, formatPercent, plural } from '#server/model/format.ts';
import {
  formatPeriod,
  NO_TURNS,
  type WasteFinding,
  type WasteKind,
  type WastePeriod,
  type WasteReport,
  wasteNotes,
} from '#server/model/waste.ts';
import { currentAddress, move, turnLink } from '../lib/address.ts';
import { useKeys } from '../lib/keys.ts';
import { useResource } from '../lib/resource.ts';
import { TIMEZONE, withQuery } from '../lib/source.ts';
import { Card, Choice, chosen, cycled, Meter, Money, Stat } from '../ui/parts.tsx';
import { Empty, Loaded, Sentence } from '../ui/states.tsx';

const PERIODS = { 1: 'Today', 7: '7 d', 30: '30 d' } as Record<string, string>;
/** The tab of a turn that shows each kind best. */
const TABS: Partial<Record<WasteKind, string>> = {
  'unused-tools': 'context',
  memory: 'context',
  'cache-miss': 'usage',
};
/** Less than this is an error of rounding. */
const LEAST_USD = 0.0001;

function shareNote({ costUsd, spend }: WastePeriod): string | false {
  return !!costUsd && !!spend.costUsd && `${formatPercent(costUsd / spend.costUsd)} of ${formatSpend(spend)}`;
}

function Finding({ finding, of: total, now }: { finding: WasteFinding; of: number | null; now: number }): VNode {
  const { kind, title, detail, fix, evidence, costUsd, confidence } = finding;
  const unlisted = evidence.reduce((rest, each) => rest - (each.costUsd ?? 0), costUsd ?? 0);
  return (
    <section class="card finding" aria-label={title}>
      <div class="amount">
        <Money of={finding} />
        <Meter share={(costUsd ?? 0) / (total || 1)} tone="c1" />
      </div>
      <div class="stack">
        <h2>{title}</h2>
        <p>
          <Sentence text={detail} />
        </p>
        <p class="fix">
          <b>Fix</b> <Sentence text={fix} />
        </p>
        <table aria-label="Evidence">
          <tbody>
            {evidence.map((each, index) => (
              <tr key={index}>
                <td class="wide">
                  <a class="clip" href={turnLink(each.runId, each.turnId, TABS[kind])} title={each.detail}>
                    {each.detail}
                  </a>
                </td>
                <td class="figure dim">{ago(each.at, now)}</td>
                <td class="figure">
                  <Money of={each} />
                </td>
              </tr>
            ))}
            {unlisted > LEAST_USD && (
              <tr class="dim">
                <td colSpan={2}>All cheaper cases</td>
                <td class="figure">
                  <Money of={{ costUsd: unlisted, confidence }} />
                </td>
              </tr>
            )}
          </tbody>
        </table>
      </div>
    </section>
  );
}

function Headline({ report }: { report: WasteReport }): VNode {
  const { spend, turns, before } = report;
  return (
    <div class="stats headline">
      <Stat label="Wasted" note={shareNote(report)}>
        <Money of={report} />
      </Stat>
      <Stat label="Spent" note={plural(turns, 'turn')}>
        <Money of={spend} />
      </Stat>
      {before && (
        <Stat label="Wasted in the period before" note={shareNote(before)}>
          <Money of={before} />
        </Stat>
      )}
    </div>
  );
}

function Report({ report }: { report: WasteReport }): VNode {
  const { findings, savings, turns, until } = report;
  if (turns === 0) return <Empty title="Nothing to look at" why={NO_TURNS} />;
  return (
    <>
      <Headline report={report} />
      {findings.length === 0 && <Empty title="No waste found" />}
      {findings.map((finding, index) => (
        <Finding key={index} finding={finding} of={report.costUsd} now={until} />
      ))}
      {savings.length > 0 && (
        <Card title="Saved since the period before" aside={<Money of={report.saved} />}>
          <table>
            <tbody>
              {savings.map((saving, index) => (
                <tr key={index}>
                  <td class="wide">
                    <div class="clip">{saving.title}</div>
                  </td>
                  <td class="figure ok">
                    <Money of={saving} />
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </Card>
      )}
      <p class="note">
        <Sentence text={wasteNotes(report).join(' ')} />
      </p>
    </>
  );
}

export function WasteView(): VNode {
  const days = chosen(PERIODS, currentAddress.use().days ?? '7');
  const report = useResource<WasteReport>(withQuery('/waste', { days, timezone: TIMEZONE }));
  useKeys({ d: ['period', () => move({ days: cycled(PERIODS, days, 1) })] });
  return (
    <div class="page">
      <div class="waste">
        <header class="line">
          <Choice label="Period" options={PERIODS} value={days} onChange={(next) => move({ days: next })} />
          <span class="dim">{report.data && formatPeriod(report.data)}</span>
        </header>
        <Loaded of={report}>{(data) => <Report report={data} />}</Loaded>
      </div>
    </div>
  );
}
