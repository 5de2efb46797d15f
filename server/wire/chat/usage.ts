import { type Metering, readOpenAiUsage } from '../metering.ts';

export function readChatUsage(raw: unknown): Metering {
  return readOpenAiUsage(raw, 'prompt', 'completion');
}
