import { Hono } from 'hono';
import * as z from 'zod';
import type { RecapPage } from '#server/model/api/conversation.ts';
import { parseJson } from '#server/model/json.ts';
import { recap } from '#server/recap/recap.ts';
import { markRead } from '#server/recap/unread.ts';
import type { Store } from '#server/store/store.ts';
import { undonePrompts } from '#server/store/undone-prompts.ts';
import { checked, requireRun } from './input.ts';

const ReadPrompt = z.object({ n: z.int().min(1), outcome: z.enum(['running', 'answered', 'interrupted', 'error']) });
const Read = z.object({
  at: z.int().min(0),
  runs: z.array(z.object({ runId: z.string(), prompts: z.array(ReadPrompt) })),
});

function recapPage(store: Store, since: string | undefined): RecapPage {
  const report = recap(store, { cwd: '/', all: true, since });
  return { ...report, runs: report.runs.map((run) => ({ ...run, undone: undonePrompts(store, run.runId) })) };
}

export function recapRoutes(store: Store): Hono {
  return new Hono()
    .get('/recap', ({ req, json }) => json(recapPage(store, req.query('since'))))
    .post('/recap/read', async ({ req, json }) => {
      const read = checked(Read, parseJson(await req.text()));
      for (const { runId } of read.runs) requireRun(store, runId);
      markRead(store, read);
      return json({});
    });
}
