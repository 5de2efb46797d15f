// What the agent said and did for one prompt.
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { CallLine, PromptReply } from '#server/model/api/conversation.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { oneLine, plural } from '#server/model/format.ts';
import { formatOthers } from '#server/model/tool.ts';
import { useRemembered } from '../lib/tab-memory.ts';
import { classes, subjectOf } from '../lib/words.ts';
import { callLink, type Hit } from '../sessions/place.ts';
import { useTurn } from '../turn/detail.tsx';
import { noResult, ResultTag, ToolView } from '../turn/tool.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { Loaded } from '../ui/states.tsx';
import { Fold } from '../ui/text.tsx';

const LAST_REPLIES = 12;
/** The browser lays out only the groups near the view, so thousands of calls scroll freely. */
const REPLIES_A_GROUP = 40;

interface Reading {
  /** Of the run. */
  revision: number;
  hit: Hit | undefined;
}

function CallDetail({ revision, turnId, callId }: { revision: number; turnId: number; callId: string }): VNode {
  return (
    <Loaded of={useTurn(String(turnId), revision)}>
      {(detail) => {
        const block = detail.exchange?.reply.find((each) => each.type === 'tool-call' && each.id === callId);
        return (
          <div class="call-detail">
            {block?.type === 'tool-call' ? (
              <ToolView block={block} known={detail} />
            ) : (
              <p class="note">Its text has been removed from the store.</p>
            )}
            <a href={callLink(turnId)}>Open the model call</a>
          </div>
        );
      }}
    </Loaded>
  );
}

function isHit(hit: Hit | undefined, turnId: number, part: PromptReply['parts'][number]): boolean {
  if (hit?.half === 'reply') return hit.turnId === turnId;
  return hit !== undefined && part.type === 'call' && part.result?.turnId === hit.turnId;
}

function Call({
  call,
  turnId,
  isAwaited,
  ...reading
}: Reading & { call: CallLine; turnId: number; isAwaited: boolean }): VNode {
  const { callId, name, result } = call;
  const isFound = isHit(reading.hit, turnId, call);
  const summary = (
    <>
      <b>{name}</b>
      <code class="clip" title={call.summary}>
        {subjectOf(call)} <span class="dim">{formatOthers(call)}</span>
      </code>
      {result && result.status !== 'ok' && <ResultTag {...result} />}
      {!result && noResult(isAwaited)}
    </>
  );
  return (
    <Fold
      class={classes('call', isFound && 'hit')}
      name={`call ${turnId} ${callId}`}
      startsOpen={isFound}
      summary={summary}
    >
      {() => <CallDetail revision={reading.revision} turnId={turnId} callId={callId} />}
    </Fold>
  );
}

function Reply({ reply, isAwaited, ...reading }: Reading & { reply: PromptReply; isAwaited: boolean }): VNode {
  const { turnId, parts } = reply;
  return (
    <>
      {parts.map((part, index) => {
        if (part.type === 'call')
          return <Call key={index} call={part} turnId={turnId} isAwaited={isAwaited} {...reading} />;
        if (part.type === 'text')
          return (
            <div key={index} class={classes('said', isHit(reading.hit, turnId, part) && 'hit')}>
              <Markdown text={part.text} />
            </div>
          );
        return (
          <Fold
            key={index}
            class="thought"
            name={`thought ${turnId} ${index}`}
            summary={<i class="clip">Thinking: {oneLine(part.text)}</i>}
          >
            {() => <Markdown text={part.text} />}
          </Fold>
        );
      })}
    </>
  );
}

function describeHidden(replies: PromptReply[]): string {
  const calls = replies.flatMap(({ parts }) => parts.filter((part) => part.type === 'call'));
  const failed = calls.filter(({ result }) => result?.status === 'failed').length;
  return joinFacts(`Show ${plural(replies.length, 'earlier step')}`, failed > 0 && `${plural(failed, 'call')} failed`);
}

export function Replies({
  replies,
  isRunning,
  ...reading
}: Reading & { replies: PromptReply[]; isRunning: boolean }): VNode {
  const { hit } = reading;
  // It is chosen once, so that nothing folds away under the reader as a prompt goes on.
  const usual = useMemo(() => (replies.length > LAST_REPLIES * 1.5 ? replies.length - LAST_REPLIES : 0), []);
  const [isWhole, setWhole] = useRemembered(`replies ${replies[0]?.turnId}`, false);
  const found = replies.findIndex(
    ({ turnId, parts }) => turnId === hit?.turnId || parts.some((part) => isHit(hit, turnId, part)),
  );
  const first = isWhole ? 0 : Math.min(usual, found < 0 ? usual : found);
  function draw(reply: PromptReply): VNode {
    const isLast = reply === replies.at(-1);
    // The prompt itself tells of an error that ended it.
    if (reply.error === null || isLast)
      return <Reply key={reply.turnId} reply={reply} isAwaited={isRunning && isLast} {...reading} />;
    return (
      <a
        key={reply.turnId}
        class={classes('clip high', reply.turnId === hit?.turnId && 'hit')}
        href={callLink(reply.turnId)}
      >
        A model call failed: {oneLine(reply.error)}
      </a>
    );
  }
  return (
    <div class="replies">
      {first > 0 && (
        <button type="button" class="more" onClick={() => setWhole(true)}>
          {describeHidden(replies.slice(0, first))}
        </button>
      )}
      {[...Map.groupBy(replies.slice(first), (_, index) => Math.floor((first + index) / REPLIES_A_GROUP))].map(
        ([key, group]) => (
          <div key={key} class={classes('reply-group', group.length === REPLIES_A_GROUP && 'full')}>
            {group.map(draw)}
          </div>
        ),
      )}
    </div>
  );
}
