import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { EventDetail } from '#server/model/api/timeline.ts';
import type { RawMessage, TurnDetail } from '#server/model/api/turns.ts';
import { plural } from '#server/model/format.ts';
import { parseJson } from '#server/model/json.ts';
import { useResource } from '../lib/resource.ts';
import { CopyButton } from '../ui/copy.tsx';
import { Diff } from '../ui/diff.tsx';
import { Card } from '../ui/parts.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Fold, Text } from '../ui/text.tsx';

/** JSON is indented; anything else is left as it is. */
export function readable(body: string): string {
  return JSON.stringify(parseJson(body), null, 2) ?? body;
}

function Edit({ runId, seq, sent }: { runId: string; seq: number; sent: string }): VNode {
  return (
    <Card title="Edited while held" aside={<span class="dim">from the agent's version to the one that was sent</span>}>
      <Loaded of={useResource<EventDetail>(`/runs/${runId}/events/${seq}`, null)}>
        {({ payload }) => <Diff before={readable(payload ?? '')} after={sent} />}
      </Loaded>
    </Card>
  );
}

function Message({
  message,
  runId,
  originalSeq,
}: {
  message: RawMessage;
  runId: string;
  originalSeq: number | null;
}): VNode {
  const { line, headers, body } = message;
  const text = useMemo(() => readable(body), [body]);
  return (
    <div class="stack">
      {originalSeq !== null && <Edit runId={runId} seq={originalSeq} sent={text} />}
      <div class="line">
        <code class="clip">{line}</code>
        <CopyButton text={body} what="the body" />
      </div>
      <Fold summary={<b>{plural(headers.length, 'header')}</b>}>
        {() => <Text text={headers.map((pair) => pair.join(': ')).join('\n')} />}
      </Fold>
      <Text text={text} />
    </div>
  );
}

export function RawTab({
  detail: { turn, originalSeq },
  side,
}: {
  detail: TurnDetail;
  side: 'request' | 'response';
}): VNode {
  const why =
    (turn.source === 'transcript' &&
      'This turn was read from a transcript, which keeps no raw bodies. Launch the agent with `herdlens` to record them.') ||
    (!turn.hasContent && 'Its text has been removed from the store.') ||
    (side === 'response' && turn.outcome === 'open' && 'It is still streaming.') ||
    (side === 'response' && turn.status === null && 'The provider never answered.');
  const message = useResource<RawMessage>(why ? null : `/turns/${turn.id}/${side}`, turn.outcome);
  if (why) return <Empty title={`No raw ${side}`} why={why} />;
  return (
    <Loaded of={message}>
      {(data) => <Message message={data} runId={turn.runId} originalSeq={side === 'request' ? originalSeq : null} />}
    </Loaded>
  );
}
