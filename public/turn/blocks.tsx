import type { VNode } from 'preact';
import type { HistoryMessage } from '#server/model/api/turns.ts';
import type { Block } from '#server/model/conversation.ts';
import { oneLine } from '#server/model/format.ts';
import { Markdown } from '../ui/markdown.tsx';
import { Fold, Text } from '../ui/text.tsx';
import { type KnownCalls, Picture, ToolView } from './tool.tsx';

export function Aside({ name, text }: { name: string; text: string }): VNode {
  const summary = (
    <>
      <b>{name}</b>
      <span class="clip">{oneLine(text, 160)}</span>
    </>
  );
  return <Fold summary={summary}>{() => <Text text={text} />}</Fold>;
}

export function BlockView({ block, known, isReply }: { block: Block; known: KnownCalls; isReply?: boolean }): VNode {
  switch (block.type) {
    case 'text':
      return isReply ? <Markdown text={block.text} /> : <Text text={block.text} prose lines={40} />;
    case 'thinking':
      return (
        <div class="thinking">
          <Text text={block.text || 'Thinking, which the provider keeps encrypted.'} prose lines={8} />
        </div>
      );
    case 'image':
      return <Picture url={block.url} />;
    case 'tool-call':
    case 'tool-result':
      return <ToolView block={block} known={known} />;
    case 'other':
      return <Aside name={block.name} text={block.text ?? ''} />;
  }
}

export function MessageView({ message: { role, blocks, steps } }: { message: HistoryMessage }): VNode {
  return (
    <div class="message">
      <h4>{role}</h4>
      {blocks.map((block, index) => (
        <BlockView
          key={index}
          block={block}
          known={{ calls: [], results: [], steps, isAwaited: false }}
          isReply={role === 'assistant'}
        />
      ))}
    </div>
  );
}
