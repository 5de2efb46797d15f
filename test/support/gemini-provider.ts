// A scripted stand-in for the Gemini API, with the steps and the `requests` of provider.ts. It refuses what Google's
// documentation says that the API refuses. A subagent ends its work with a call to `complete_task`.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { newId } from './provider/replies.ts';
import { SCRIPTS } from './provider/steps.ts';
import { CHILD_MARK, tokens } from './provider/turn.ts';

const ROUTE = /\/v1(?:beta)?\/models\/([^/:]+):(generateContent|streamGenerateContent|countTokens)(?:\?(.*))?$/;
const FIELDS = 'contents systemInstruction tools toolConfig generationConfig safetySettings cachedContent'.split(' ');
const STATUSES = { 400: 'INVALID_ARGUMENT', 403: 'PERMISSION_DENIED', 404: 'NOT_FOUND', 429: 'RESOURCE_EXHAUSTED' };
const SIGNATURE = 'c3RhbmQtaW4=';
const SUMMARY = '<state_snapshot>The stand-in provider summarised the conversation so far.</state_snapshot>';

const partsOf = (content, kind) => content?.parts?.filter((part) => kind in part) ?? [];
const isPrompt = (content) => content.role !== 'model' && partsOf(content, 'functionResponse').length === 0;

function refusal(model, body, headers) {
  if (!headers['x-goog-api-key']) return [403, 'The request has no API key.'];
  if (!model?.startsWith('gemini-')) return [404, `models/${model} is not found.`];
  const unknown = Object.keys(body).find((name) => !FIELDS.includes(name));
  if (unknown) return [400, `Unknown name "${unknown}".`];
  const { contents = [] } = body;
  if (contents.length === 0) return [400, 'contents is not specified.'];
  for (const [at, content] of contents.entries()) {
    if (!['user', 'model', undefined].includes(content.role)) return [400, 'A role must be user or model.'];
    if (!content.parts?.length) return [400, `contents[${at}].parts must not be empty.`];
    if (partsOf(content, 'functionResponse').length !== partsOf(contents[at - 1], 'functionCall').length)
      return [400, 'Each function call needs one response, in the turn that follows it.'];
    const [call] = partsOf(content, 'functionCall');
    if (call && !call.thoughtSignature && model.startsWith('gemini-3') && at > contents.findLastIndex(isPrompt))
      return [400, 'A function call is missing its thought_signature.'];
  }
  return undefined;
}

function readTurn(body) {
  const tools = (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name);
  const history = body.contents;
  const kind = tools.length === 0 ? 'side' : tools.includes('complete_task') ? 'child' : 'main';
  const calls = history.slice(history.findLastIndex(isPrompt)).filter((each) => partsOf(each, 'functionCall').length);
  return { api: 'gemini', body, history, tools, kind, index: calls.length };
}

function chooseStep(script, turn) {
  const chosen = typeof script === 'function' && script(turn);
  if (chosen) return chosen;
  if (turn.kind === 'side')
    return { text: JSON.stringify(turn.history.at(-1)).includes('state_snapshot') ? SUMMARY : 'Stand-in session' };
  const steps = turn.kind === 'child' ? SCRIPTS.child : Array.isArray(script) ? script : SCRIPTS.hello;
  return steps[turn.index] ?? { text: 'Done.' };
}

function callOf({ shell, subagent, tool, text }, { kind }) {
  if (shell) return { name: 'run_shell_command', args: { command: shell, description: 'Run a command' } };
  if (subagent)
    return { name: 'invoke_agent', args: { agent_name: 'generalist', prompt: `${CHILD_MARK} ${subagent}` } };
  if (tool) return { name: tool.name, args: tool.input };
  return kind === 'child' ? { name: 'complete_task', args: { result: { response: text } } } : undefined;
}

/** The prompt's count includes what was cached, and the answer's leaves out the thoughts. Zeros are not sent. */
function usageMetadata({ input = 0, cacheRead = 0, output = 0, reasoning = 0 }) {
  const counts = {
    promptTokenCount: input + cacheRead,
    cachedContentTokenCount: cacheRead,
    candidatesTokenCount: output - reasoning,
    thoughtsTokenCount: reasoning,
    totalTokenCount: input + cacheRead + output,
  };
  return Object.fromEntries(Object.entries(counts).filter(([, count]) => count > 0));
}

/** One chunk for each part. Each has the usage so far, and only the last has all of it. */
function chunksOf(step, turn, model) {
  const functionCall = callOf(step, turn);
  const parts = [
    ...(step.thinking ? [{ text: step.thinking, thought: true }] : []),
    ...(step.text ? [{ text: step.text }] : []),
    ...(functionCall ? [{ functionCall, thoughtSignature: SIGNATURE }] : []),
  ];
  const usage = step.usage ?? { input: tokens(turn.body), output: tokens(parts) };
  const responseId = newId('');
  return parts.map((part) => {
    const isLast = part === parts.at(-1);
    return {
      candidates: [{ content: { role: 'model', parts: [part] }, index: 0, ...(isLast && { finishReason: 'STOP' }) }],
      usageMetadata: usageMetadata(isLast ? usage : { input: usage.input, cacheRead: usage.cacheRead }),
      modelVersion: model,
      responseId,
    };
  });
}

export async function startGeminiProvider({ script = 'edit' } = {}) {
  const steps = typeof script === 'string' ? SCRIPTS[script] : script;
  const requests = [];

  async function serve(request, response) {
    const { url: path, headers } = request;
    const send = (status, document) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(document));
    const fail = (code, message) => send(code, { error: { code, message, status: STATUSES[code] ?? 'INTERNAL' } });
    const [, model, method, query] = ROUTE.exec(path) ?? [];
    const body = await json(request).catch(() => ({}));
    const broken = refusal(model, body, headers);
    if (broken) {
      console.warn(`The stand-in provider refused ${path}: ${broken[1]}`);
      requests.push({ path, headers, body, status: broken[0], broke: broken[1] });
      return fail(...broken);
    }
    if (method === 'countTokens') return send(200, { totalTokens: tokens(body.contents) });

    const turn = readTurn(body);
    const step = chooseStep(steps, turn);
    const chunks = step.status ? [] : chunksOf(step, turn, model);
    const { kind, index } = turn;
    requests.push({ path, headers, body, status: step.status ?? 200, kind, index, response: chunks.at(-1) });
    if (step.status) return fail(step.status, 'The script asked for this error.');
    if (method === 'generateContent') {
      const parts = chunks.flatMap(({ candidates }) => candidates[0].content.parts);
      return send(200, { ...chunks.at(-1), candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }] });
    }
    if (query !== 'alt=sse') return send(200, chunks);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const chunk of chunks) {
      if (step.delayMs) await sleep(step.delayMs, undefined, { ref: false });
      response.write(`data: ${JSON.stringify(chunk)}\r\n\r\n`);
    }
    return response.end();
  }

  const server = createServer(serve);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const close = () => new Promise<void>((resolve) => server.close(() => resolve()).closeAllConnections());
  return { url: `http://127.0.0.1:${port}`, port, requests, close };
}
