// Asks every GET route of the hub, so that a new route has its fields pinned with no list to keep.
import { createApi } from '#server/hub/api/api.ts';
import { readEvents } from '#server/store/events.ts';
import { turnsOfRun } from '#server/store/turns.ts';

/** The query that a route needs to give an answer with something in it. */
const QUERIES = { '/search': '?text=made' };
/** It answers only while a live recorder holds a request. */
const NO_SAMPLE = ['/runs/:run/held/:id'];

/** A parameter with no values of its own is 1. */
function urlsOf(path, values) {
  const [parameter, name] = /:(\w+)/.exec(path) ?? [];
  if (!parameter) return [path];
  return (values[name] ?? [1]).flatMap((value) => urlsOf(path.replace(parameter, value), values));
}

/** What each route answers about this run, as `[path, document]`, and the routes that gave no answer. */
export async function routeAnswers(store, runId) {
  const api = createApi(store, 'test').onError((error, { text }) => text(error.message, 500));
  const turn = turnsOfRun(store, runId).map(({ id }) => id);
  const values = { run: [runId], turn, seq: readEvents(store, runId).map(({ seq }) => seq) };
  const [documents, refusals] = [[], []];
  for (const { path } of api.routes.filter(({ method, path }) => method === 'GET' && !NO_SAMPLE.includes(path))) {
    for (const url of urlsOf(path, values)) {
      const response = await api.request(url + (QUERIES[path] ?? ''));
      if (!response.ok) refusals.push(`GET ${url}: ${await response.text()}`);
      else if (response.headers.get('content-type')?.includes('json')) documents.push([path, await response.json()]);
    }
  }
  return { documents, refusals };
}
