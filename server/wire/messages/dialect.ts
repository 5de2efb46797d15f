import type { Dialect } from '../dialect.ts';
import { assembler, entriesOf, readAnswer } from './answer.ts';
import { readEntry, readPrompt } from './request.ts';

/** Anthropic's Messages API, which Claude Code speaks. */
export const messages: Dialect = {
  id: 'messages',
  path: '/messages',
  historyKey: 'messages',
  systemKey: 'system',
  readEntry,
  readPrompt,
  assembler,
  readAnswer,
  entriesOf,
};
