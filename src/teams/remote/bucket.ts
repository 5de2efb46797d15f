// Runs in an S3 bucket. Each is `runs/ID.herdlens`, and then a summary in `index/`, so that all that is listed is whole.
import { AwsV4Signer } from 'aws4fetch';
import type { Env } from '#server/config/home.ts';
import { parseJson } from '#server/model/json.ts';
import { RUN_FILE_ENDING } from '#src/share/run-file.ts';
import { MOST_ARCHIVE_BYTES } from '#src/share/trace/archive.ts';
import { sha256 } from '#src/share/trace/format.ts';
import { type Answer, type Call, send } from '../http.ts';
import { type Listed, noListing, noSuchRun, type Remote, refusal } from './remote.ts';

export interface Bucket {
  endpoint: string;
  bucket: string;
  /** Empty, or ending in a slash. */
  prefix: string;
  region: string;
  keys: { accessKeyId: string; secretAccessKey: string; sessionToken?: string };
}

const LAST_SECOND = 9_999_999_999;
const SUMMARY_NAME = /^\d{10}-run_[0-9a-f]+\.json$/;
const MOST_KEYS_A_CALL = 1000;
const READS_AT_ONCE = 10;

/** S3 lists in the order of names only, so the name counts down. */
function summaryName({ started_at, run_key }: Listed): string {
  return `${String(LAST_SECOND - Math.floor(started_at)).padStart(10, '0')}-${run_key}.json`;
}

/** Our keys and S3's tokens hold nothing that XML escapes. */
function elements({ body }: Answer, tag: string): string[] {
  return body.toString().match(new RegExp(`(?<=<${tag}>)[^<]*`, 'g')) ?? [];
}

export function bucketRemote({ endpoint, bucket, prefix, region, keys }: Bucket, env: Env): Remote {
  const name = `s3://${bucket}/${prefix} at ${endpoint}`;
  const index = `${prefix}index/`;
  const filePath = (runId: string): string => `/${prefix}runs/${runId}${RUN_FILE_ENDING}`;
  /** What earlier releases push. A later push empties it, so one that has content is the newest copy. */
  const zipPath = (runId: string): string => `/${prefix}runs/${runId}.orca.zip`;

  async function call(method: Call['method'], path: string, rest: Partial<Call> = {}): Promise<Answer> {
    // With the digest signed, the bucket refuses a body that was damaged on the way.
    const headers = { 'x-amz-content-sha256': sha256(rest.body ?? new Uint8Array()) };
    const url = `${endpoint}/${bucket}${path}`;
    const signed = await new AwsV4Signer({ ...keys, service: 's3', region, method, url, headers }).sign();
    return send(env, { ...rest, method, url: signed.url, headers: Object.fromEntries(signed.headers) });
  }

  function accepted(answer: Answer): Answer {
    if (answer.ok) return answer;
    throw refusal(name, answer.status, elements(answer, 'Message')[0]);
  }

  async function newestKeys(wanted: number): Promise<string[]> {
    const found: string[] = [];
    const query = new URLSearchParams({ 'list-type': '2', prefix: index });
    while (found.length < wanted) {
      query.set('max-keys', String(Math.min(MOST_KEYS_A_CALL, wanted)));
      const page = accepted(await call('GET', `?${query}`));
      if (!page.body.includes('<ListBucketResult')) throw noListing(name);
      found.push(
        ...elements(page, 'Key').filter((key) => key.startsWith(index) && SUMMARY_NAME.test(key.slice(index.length))),
      );
      const [token] = elements(page, 'NextContinuationToken');
      if (!token || token === query.get('continuation-token')) break;
      query.set('continuation-token', token);
    }
    return found;
  }

  async function readSummary(key: string): Promise<unknown> {
    const answer = await call('GET', `/${key}`);
    return answer.status === 404 ? undefined : parseJson(accepted(answer).body.toString());
  }

  async function readObject(path: string): Promise<Buffer | undefined> {
    const answer = await call('GET', path, { mostBytes: MOST_ARCHIVE_BYTES });
    return answer.status === 404 && elements(answer, 'Code')[0] === 'NoSuchKey' ? undefined : accepted(answer).body;
  }

  return {
    name,
    format: 'herdlens',
    async upload(listed, archive) {
      const runId = listed.run_key;
      const [file, zip] = await Promise.all([call('HEAD', filePath(runId)), call('HEAD', zipPath(runId))]);
      accepted(await call('PUT', filePath(runId), { body: archive }));
      // It may hold what has been scrubbed since, and the key need not be allowed to delete.
      if (zip.ok) accepted(await call('PUT', zipPath(runId), { body: new Uint8Array() }));
      accepted(await call('PUT', `/${index}${summaryName(listed)}`, { body: Buffer.from(JSON.stringify(listed)) }));
      return { replaced: file.ok || zip.ok };
    },
    async download(runId) {
      const zip = await readObject(zipPath(runId));
      const archive = zip?.length ? zip : await readObject(filePath(runId));
      if (!archive) throw noSuchRun(name, runId);
      return { archive, truncated: false };
    },
    async list({ source, skip, limit }) {
      // A bucket records nothing by itself.
      if (source === 'gateway') return { items: [], more: false };
      const found = await newestKeys(skip + limit + 1);
      const unread = found.slice(skip, skip + limit);
      const items: unknown[] = [];
      while (unread.length > 0) items.push(...(await Promise.all(unread.splice(0, READS_AT_ONCE).map(readSummary))));
      return { items, more: found.length > skip + limit };
    },
  };
}
