import type { VNode } from 'preact';
import type { HistoryMessage, TurnDetail } from '#server/model/api/turns.ts';
import type { Message } from '#server/model/conversation.ts';
import { plural } from '#server/model/format.ts';
import type { Turn } from '#server/model/turn.ts';
import { usePages } from '../lib/resource.ts';
import { Tag } from '../ui/parts.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Fold, Text } from '../ui/text.tsx';
import { Aside, BlockView, MessageView } from './blocks.tsx';

const HISTORY_PAGE = 40;

function History({ turn, added }: { turn: Turn; added: number }): VNode {
  const history = usePages<HistoryMessage>(`/turns/${turn.id}/messages`, null, HISTORY_PAGE + added);
  return (
    <Loaded of={history}>
      {({ items, next }) => (
        <div class="history">
          {next && (
            <button type="button" onClick={history.more}>
              Show older messages
            </button>
          )}
          {items.length <= added && <p class="note">The conversation begins here.</p>}
          {items
            .slice(added)
            .map((message, index) => <MessageView key={index} message={message} />)
            .reverse()}
        </div>
      )}
    </Loaded>
  );
}

function changesSince(previous: Turn | null, turn: Turn): string[] {
  if (!previous) return [];
  const dropped = (previous.messageCount ?? 0) - (turn.messageCount ?? Number.POSITIVE_INFINITY);
  return [
    previous.model !== turn.model && `model was ${previous.model}`,
    previous.systemHash !== turn.systemHash && 'system prompt changed',
    previous.toolsHash !== turn.toolsHash && 'tools changed',
    dropped > 0 && turn.transport !== 'websocket' && `${plural(dropped, 'message')} fewer`,
  ].filter((change) => change !== false);
}

/** Shows what the user typed once. The messages that carried it, and the agent's additions, are collapsed. */
function Input({ detail, input }: { detail: TurnDetail; input: Message[] }): VNode {
  const { typed } = detail;
  const blocks = input
    .flatMap((message) => message.blocks)
    .filter((block) => block.type !== 'text' || block.text.trim() !== typed);
  return (
    <>
      {blocks.map((block, index) =>
        block.type === 'text' ? (
          <Aside key={index} name={block.label ?? 'From the agent'} text={block.text} />
        ) : (
          <BlockView key={index} block={block} known={detail} />
        ),
      )}
      {typed !== null && (
        <div class="typed">
          <Text text={typed} prose lines={30} />
        </div>
      )}
    </>
  );
}

export function Conversation({ detail, isSaved }: { detail: TurnDetail; isSaved?: boolean }): VNode {
  const { turn, previous, exchange } = detail;
  if (!exchange) return <Empty title="No text" why="Its text has been removed from the store. Its figures remain." />;
  const hasHistory = turn.source === 'wire' && (previous !== null || (turn.messageCount ?? 0) > exchange.input.length);
  return (
    <div class="stack">
      {hasHistory && !isSaved && (
        <Fold summary={<b>Earlier messages</b>}>{() => <History turn={turn} added={exchange.input.length} />}</Fold>
      )}
      <h4>
        {previous ? 'New since the previous request' : 'Request'}
        {changesSince(previous, turn).map((change) => (
          <Tag key={change} tone="warn">
            {change}
          </Tag>
        ))}
      </h4>
      <Input detail={detail} input={exchange.input} />
      <h4>Reply</h4>
      {exchange.reply.map((block, index) => (
        <BlockView key={index} block={block} known={detail} isReply />
      ))}
      {turn.outcome === 'open' && (
        <p class="note">
          <i class="dot live" /> Streaming: {turn.phases.at(-1)?.activity ?? 'waiting for the first token'}
        </p>
      )}
      {turn.error !== null && <p class="callout high">{turn.error}</p>}
      {turn.outcome !== 'open' && turn.error === null && exchange.reply.length === 0 && (
        <p class="note">The reply was empty.</p>
      )}
    </div>
  );
}
