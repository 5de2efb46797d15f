import type { VNode } from 'preact';
import type { AgentStatus, Severity, Weather } from '../../server/model/status.ts';
import { turnLink } from '../lib/place.ts';
import { Tag } from './parts.tsx';

export const SEVERITY_TONES: Record<Severity, string> = { info: 'accent', warning: 'warn', severe: 'high' };

const WEATHER_TONES: Partial<Record<Weather, string>> = {
  sunny: 'ok',
  fair: 'ok',
  cloudy: 'warn',
  rainy: 'high',
  stormy: 'high',
};
const SHOWN_EVIDENCE = 3;

export function WeatherTag({ weather }: { weather: Weather }): VNode {
  return <Tag tone={WEATHER_TONES[weather]}>{weather}</Tag>;
}

export function Reasons({ status: { runId, signals, weather } }: { status: AgentStatus }): VNode {
  if (signals.length === 0) {
    const words = { sunny: 'Nothing is wrong that can be seen.', unknown: 'Too little can be seen to judge.' }[
      weather as string
    ];
    return <p class="note">{words ?? 'Its context is filling up.'}</p>;
  }
  return (
    <ul class="reasons">
      {signals.map(({ kind, severity, reason, turnIds }) => (
        <li key={kind + reason}>
          <Tag tone={SEVERITY_TONES[severity]}>{kind}</Tag>
          <span>
            {reason}
            {runId &&
              turnIds.slice(-SHOWN_EVIDENCE).map((id, index) => (
                <a key={id} href={turnLink(runId, id)}>
                  {index === 0 ? 'evidence' : index + 1}
                </a>
              ))}
          </span>
        </li>
      ))}
    </ul>
  );
}
