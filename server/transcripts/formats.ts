import type { TranscriptAgent } from './accounts.ts';
import type { Format } from './format.ts';
import { claude } from './formats/claude.ts';
import { codex } from './formats/codex.ts';
import { grok } from './formats/grok.ts';

export const FORMATS: Record<TranscriptAgent, Format> = { claude, codex, grok };
