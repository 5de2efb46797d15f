import type { Dialect } from '../dialect.ts';
import { assembler, entriesOf, readAnswer } from './answer.ts';
import { readEntry, readPrompt } from './request.ts';

/** OpenAI's Responses API, which Codex and Grok speak. */
export const responses: Dialect = {
  id: 'responses',
  path: '/responses',
  historyKey: 'input',
  systemKey: 'instructions',
  readEntry,
  readPrompt,
  assembler,
  readAnswer,
  entriesOf,
};
