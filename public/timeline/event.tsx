// One event that is no part of a turn.
import type { ComponentChildren, VNode } from 'preact';
import type { RunRow } from '#server/model/api/runs.ts';
import { type EventDetail, isOfTurn, type Step } from '#server/model/api/timeline.ts';
import type { RunEvent } from '#server/model/event.ts';
import { addressOfCall } from '#server/model/events/core.ts';
import { formatBytes, formatDuration, formatTime } from '#server/model/format.ts';
import { asObject, asString, parseJson } from '#server/model/json.ts';
import { useResource } from '../lib/resource.ts';
import { TurnView } from '../turn/detail.tsx';
import { readable } from '../turn/raw.tsx';
import { Patch } from '../ui/diff.tsx';
import { Card, Pane, Tag } from '../ui/parts.tsx';
import { Loaded } from '../ui/states.tsx';
import { Fold, Output, Text } from '../ui/text.tsx';

const FIRST_LINES = 40;
/** The heading and the cards have these. */
const SHOWN_ELSEWHERE = ['kind', 'at', 'hasPayload', 'turnId', 'argv', 'command', 'isSetUp'];

function formatField(name: string, value: unknown): string {
  if (typeof value === 'number' && name.endsWith('Ms')) return formatDuration(value);
  if (typeof value === 'number' && /bytes/i.test(name)) return formatBytes(value);
  return asString(value) ?? JSON.stringify(value);
}

function Fields({ event }: { event: RunEvent }): VNode {
  const all = event.kind === 'net.call' ? { ...event, ...addressOfCall(event) } : event;
  const fields = Object.entries(all).filter(([name, value]) => value != null && !SHOWN_ELSEWHERE.includes(name));
  return (
    <table>
      <tbody>
        {fields.map(([name, value]) => (
          <tr key={name}>
            <th>{name.replace(/Ms$/, '').replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}</th>
            <td class="wide">
              <Text text={formatField(name, value)} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function card(title: string, text: unknown, draw: (text: string) => VNode): ComponentChildren {
  return typeof text === 'string' && text !== '' && <Card title={title}>{draw(text)}</Card>;
}

function asBody(text: string): VNode {
  return <Text text={readable(text)} lines={FIRST_LINES} />;
}

function Content({ kind, payload }: { kind: RunEvent['kind']; payload: string }): ComponentChildren {
  const { stdout, stderr, request, response } = asObject(parseJson(payload));
  const asOutput = (text: string): VNode => <Output text={text} />;
  switch (kind) {
    case 'shell.result':
      return [card('Output', stdout, asOutput), card('Error output', stderr, asOutput)];
    case 'net.call':
      return [card('Request', request, asBody), card('Response', response, asBody)];
    case 'divergence':
      return card('From the recording to this run', payload, (diff) => <Patch lines={diff.split('\n')} />);
    default:
      return card('Content', payload, asBody);
  }
}

function EventBody({ event, payload, leftOut }: EventDetail): VNode {
  return (
    <div class="stack">
      {card('Command', event.command, (text) => (
        <Text text={text} lines={FIRST_LINES} />
      ))}
      {event.isSetUp && <p class="note">The agent ran this for itself, to read your shell's settings.</p>}
      {payload !== null && <Content kind={event.kind} payload={payload} />}
      {leftOut && <p class="note">{leftOut}</p>}
      <Fields event={event} />
      {event.kind === 'shell.exec' && (
        <Fold summary="The shell's arguments">{() => <Text text={event.argv.join('\n')} />}</Fold>
      )}
    </div>
  );
}

function EventView({ runId, step }: { runId: string; step: Step }): VNode {
  const detail = useResource<EventDetail>(`/runs/${runId}/events/${step.seq}`, null);
  return (
    <div class="detail">
      <header>
        <div class="line">
          <h2>{step.kind}</h2>
          {step.failed && <Tag tone="high">failed</Tag>}
          <span class="dim push">{formatTime(step.at)}</span>
        </div>
      </header>
      <Pane label="Event" place={`event ${runId} ${step.seq}`}>
        <Loaded of={detail}>{(data) => <EventBody key={step.seq} {...data} />}</Loaded>
      </Pane>
    </div>
  );
}

export function Inspector({ run, step, isSaved }: { run: RunRow; step: Step; isSaved?: boolean }): VNode {
  if (!isOfTurn(step)) return <EventView runId={run.id} step={step} />;
  return <TurnView turnId={String(step.turnId)} revision={run.revision} isSaved={isSaved} />;
}
