// The client's side of OrcaReplay's protocol.
import { randomUUID } from 'node:crypto';
import type { Env } from '#server/config/home.ts';
import { asObject, asString, type JsonObject, parseJson } from '#server/model/json.ts';
import { MOST_ARCHIVE_BYTES } from '#src/share/trace/archive.ts';
import { type Answer, type Call, send } from '../http.ts';
import { noListing, noSuchRun, type Remote, refusal } from './remote.ts';

function formOf(filename: string, archive: Uint8Array): Pick<Call, 'headers' | 'body'> {
  const boundary = randomUUID();
  const disposition = `Content-Disposition: form-data; name="file"; filename="${filename}"`;
  const head = `--${boundary}\r\n${disposition}\r\nContent-Type: application/zip\r\n\r\n`;
  return {
    headers: { 'content-type': `multipart/form-data; boundary=${boundary}` },
    body: Buffer.concat([Buffer.from(head), archive, Buffer.from(`\r\n--${boundary}--\r\n`)]),
  };
}

export function gatewayRemote(base: string, key: string, env: Env): Remote {
  function call(method: Call['method'], tail: string, rest: Partial<Call> = {}): Promise<Answer> {
    const headers = { ...rest.headers, authorization: `Bearer ${key}`, 'x-api-key': key };
    return send(env, { ...rest, method, url: new URL(`${base}/api/replay/runs${tail}`), headers });
  }

  function dataOf({ ok, status, body }: Answer): JsonObject {
    const { success, message, data } = asObject(parseJson(body.toString()));
    if (ok && success !== false) return asObject(data);
    throw refusal(base, status, asString(message)?.replaceAll(key, '<key>'));
  }

  return {
    name: base,
    format: 'zip',
    async upload({ run_key: runId }, archive, force) {
      const answer = await call('POST', force ? '?force=1' : '', formOf(`${runId}.orca.zip`, archive));
      return { replaced: dataOf(answer).replaced === true };
    },
    async download(runId) {
      const answer = await call('GET', `/${runId}/export`, { mostBytes: MOST_ARCHIVE_BYTES });
      if (answer.status === 404) throw noSuchRun(base, runId);
      if (!answer.ok || String(answer.headers['content-type']).includes('json')) dataOf(answer);
      return { archive: answer.body, truncated: answer.headers['x-orca-run-truncated'] === 'true' };
    },
    async list({ source, skip, limit }) {
      // The protocol has no cursor, so a later page is cut from a longer list.
      const { items } = dataOf(await call('GET', `?limit=${skip + limit}${source ? `&source=${source}` : ''}`));
      if (items === null) return { items: [], more: false };
      if (!Array.isArray(items)) throw noListing(base);
      return { items: items.slice(skip, skip + limit), more: items.length >= skip + limit };
    },
  };
}
