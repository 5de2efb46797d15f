import { agentById } from '#server/agents/registry.ts';
import { cacheReport } from '#server/insights/cache.ts';
import type { SavedRun } from '#server/model/api/runs.ts';
import { type EventDetail, isOfTurn, type Step } from '#server/model/api/timeline.ts';
import { asObject, parseJson } from '#server/model/json.ts';
import type { Run } from '#server/model/run.ts';
import type { Store } from '#server/store/store.ts';
import { turnsOfRun } from '#server/store/turns.ts';
import { hashSource, readAsset } from './assets.ts';
import { fileReader, runCheckpoints } from './views/files.ts';
import { eventDetail, runRow, stepPage } from './views/runs.ts';
import { turnDetail } from './views/turns.ts';

const ALL = -1;

/** Whatever may hold a system prompt, an account id or the user's environment stays out, and the page says so. */
function savedEvent(run: Run, { failed }: Step, { event, payload }: EventDetail): EventDetail {
  const without = (what: string, kept: string | null = null): EventDetail => ({
    event,
    payload: kept,
    leftOut: `This file leaves out ${what}. The dashboard has it, where the run was recorded.`,
  });
  if (payload === null) return { event, payload };
  switch (event.kind) {
    case 'mcp.request':
    case 'mcp.response':
    case 'shell.result':
      return event.isSetUp ? without('its output') : { event, payload };
    case 'divergence':
      // A program's diff may quote its instructions. An agent's has only prompts and tool results.
      return agentById(run.agent)?.rerun ? { event, payload } : without('the diff');
    case 'net.call': {
      const { response } = asObject(parseJson(payload));
      return failed
        ? without("the request's body", JSON.stringify({ response }))
        : without('what was sent and received');
    }
    case 'intercept':
      return without("the agent's own request");
    default:
      return without('its content');
  }
}

/** Requests and responses as they were on the wire stay out: they hold system prompts, tool lists and account ids. */
async function savedRunOf(store: Store, run: Run): Promise<SavedRun> {
  const steps = stepPage(store, run.id, -1, ALL);
  const answers: SavedRun['answers'] = {
    [`/runs/${run.id}/events`]: steps,
    [`/runs/${run.id}/checkpoints`]: runCheckpoints(store, run),
  };
  for (const step of steps.items.filter((each) => !isOfTurn(each))) {
    answers[`/runs/${run.id}/events/${step.seq}`] = savedEvent(run, step, eventDetail(store, run.id, step.seq));
  }
  const { misses } = cacheReport(store, run);
  // Snapshots are not redacted, so their diffs stay out too.
  const filesOf = fileReader(store, run, { withPatches: false });
  for (const turn of turnsOfRun(store, run.id)) {
    answers[`/turns/${turn.id}`] = turnDetail(store, turn);
    answers[`/turns/${turn.id}/cache`] = { miss: misses.find(({ turnId }) => turnId === turn.id) ?? null };
    answers[`/turns/${turn.id}/files`] = await filesOf(turn);
  }
  const row = runRow(store, run);
  return { run: { ...row, live: false }, cutAt: row.live ? Date.now() : null, answers };
}

/** One HTML file that shows a run's timeline and turns, and can neither load nor send anything. */
export async function renderViewer(store: Store, run: Run): Promise<string> {
  const [script, style] = [readAsset('viewer.js'), readAsset('style.css')];
  const policy = `default-src 'none'; script-src ${hashSource(script)}; style-src ${hashSource(style)}; img-src data:; base-uri 'none'; form-action 'none'`;
  // With no "<" left in it, nothing recorded can close its element.
  const data = JSON.stringify(await savedRunOf(store, run)).replaceAll('<', '\\u003c');
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="content-security-policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>herdlens</title>
<style>${style}</style>
<script type="application/json" id="saved">${data}</script>
<body>
<script>${script}</script>
`;
}
