import { Hono } from 'hono';
import * as z from 'zod';
import { PROJECT_FLAGS } from '#server/model/api/runs.ts';
import { HerdlensError } from '#server/model/error.ts';
import { promptName } from '#server/model/prompt.ts';
import type { Run } from '#server/model/run.ts';
import type { Turn } from '#server/model/turn.ts';
import { requireSpan } from '#server/prompts/position.ts';
import type { PromptSpan } from '#server/prompts/spans.ts';
import { readPrompt } from '#server/store/content.ts';
import { setProjectFlag, setStar } from '#server/store/flags.ts';
import { projectRows } from '#server/store/run-list.ts';
import type { Store } from '#server/store/store.ts';
import { promptCommands } from '../views/commands.ts';
import { promptDetail, replyPage } from '../views/conversation.ts';
import { promptFiles } from '../views/files.ts';
import { eventDetail, promptPage, runDetail, runPage, stepPage } from '../views/runs.ts';
import {
  promptText,
  rawRequest,
  rawResponse,
  turnDetail,
  turnPage,
  withOutputsOnce,
  withSteps,
} from '../views/turns.ts';
import { checked, Limit, Paging, requireRun, requireTurn, Show, slicePage, wholeNumber } from './input.ts';

const RunFilter = z.object({
  project: z.string().optional(),
  agent: z.string().optional(),
  show: Show,
  hidden: z.enum(['show', 'skip']).default('show'),
  after: z
    .string()
    .regex(/^\d+\.\w+$/, 'must be the "next" of an earlier page')
    .optional(),
  limit: Limit,
});

const ProjectFlagging = z.object({ project: z.string().min(1), flag: z.enum(PROJECT_FLAGS) });

export function runRoutes(store: Store): Hono {
  /** Reads what only a turn recorded on the wire has. */
  function part<Part>(id: string, read: (store: Store, turn: Turn) => Part | null | undefined): Part {
    const found = read(store, requireTurn(store, id));
    if (found) return found;
    throw new HerdlensError('no-such-content', 'The store does not hold this part of the turn.');
  }

  function promptAt({ run: id, n }: Record<'run' | 'n', string>): [Run, PromptSpan] {
    const run = requireRun(store, id);
    return [run, requireSpan(store, run.id, promptName(checked(wholeNumber, n)))];
  }

  return new Hono()
    .get('/projects', ({ req, json }) => json(slicePage(projectRows(store), checked(Paging, req.query()))))
    .on(['PUT', 'DELETE'], '/projects/flags', ({ req, json }) => {
      const { project, flag } = checked(ProjectFlagging, req.query());
      setProjectFlag(store, project, flag, req.method === 'PUT');
      return json({});
    })
    .get('/runs', ({ req, json }) => json(runPage(store, checked(RunFilter, req.query()), req.query('through'))))
    .get('/runs/:run', ({ req, json }) => json(runDetail(store, requireRun(store, req.param('run')))))
    .on(['PUT', 'DELETE'], '/runs/:run/star', ({ req, json }) => {
      setStar(store, requireRun(store, req.param('run')).id, req.method === 'PUT');
      return json({});
    })
    .get('/runs/:run/prompts', ({ req, json }) => {
      const { after, limit } = checked(Paging, req.query());
      return json(promptPage(store, requireRun(store, req.param('run')), after, limit));
    })
    .get('/runs/:run/prompts/:n', ({ req, json }) => json(promptDetail(store, ...promptAt(req.param()))))
    .get('/runs/:run/prompts/:n/replies', ({ req, json }) => {
      const { after = -1, limit } = checked(Paging, req.query());
      const [, span] = promptAt(req.param());
      return json(replyPage(store, span, after, limit));
    })
    .get('/runs/:run/prompts/:n/files', async ({ req, json }) =>
      json(await promptFiles(store, ...promptAt(req.param()))),
    )
    .get('/runs/:run/prompts/:n/commands', ({ req, json }) => json(promptCommands(store, ...promptAt(req.param()))))
    .get('/runs/:run/turns', ({ req, json }) => {
      const { after = -1, limit } = checked(Paging, req.query());
      return json(turnPage(store, requireRun(store, req.param('run')).id, after, limit));
    })
    .get('/runs/:run/events', ({ req, json }) => {
      const { after = -1, limit } = checked(Paging, req.query());
      return json(stepPage(store, requireRun(store, req.param('run')).id, after, limit));
    })
    .get('/runs/:run/events/:seq', ({ req, json }) =>
      json(eventDetail(store, requireRun(store, req.param('run')).id, checked(wholeNumber, req.param('seq')))),
    )
    .get('/turns/:turn', ({ req, json }) => {
      const detail = turnDetail(store, requireTurn(store, req.param('turn')));
      return json(req.query('outputs') === 'once' ? withOutputsOnce(detail) : detail);
    })
    .get('/turns/:turn/request', ({ req, json }) => json(part(req.param('turn'), rawRequest)))
    .get('/turns/:turn/response', ({ req, json }) => json(part(req.param('turn'), rawResponse)))
    .get('/turns/:turn/messages', ({ req, json }) => {
      const { messages } = part(req.param('turn'), readPrompt);
      return json(withSteps(slicePage(messages.toReversed(), checked(Paging, req.query())), messages));
    })
    .get('/turns/:turn/system', ({ req, json }) =>
      json({ text: promptText(part(req.param('turn'), readPrompt), 'system') }),
    )
    .get('/turns/:turn/tools', ({ req, json }) =>
      json({ text: promptText(part(req.param('turn'), readPrompt), 'tools') }),
    );
}
