import { type Metering, readOpenAiUsage } from '../metering.ts';

export function readResponsesUsage(raw: unknown): Metering {
  return readOpenAiUsage(raw, 'input', 'output');
}
