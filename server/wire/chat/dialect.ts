import type { Dialect } from '../dialect.ts';
import { assembler, entriesOf, readAnswer } from './answer.ts';
import { readEntry, readPrompt } from './request.ts';

/** OpenAI's Chat Completions API, which most gateways and local servers speak. */
export const chat: Dialect = {
  id: 'chat',
  path: '/chat/completions',
  historyKey: 'messages',
  systemKey: null,
  readEntry,
  readPrompt,
  assembler,
  readAnswer,
  entriesOf,
};
