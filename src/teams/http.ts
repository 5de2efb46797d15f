import { networkOf } from '#server/agents/routing/network.ts';
import type { Env } from '#server/config/home.ts';
import { HerdlensError } from '#server/model/error.ts';
import { formatBytes } from '#server/model/format.ts';
import { createUpstream, describeFailure } from '#server/proxy/upstream.ts';

export interface Call {
  method: 'GET' | 'HEAD' | 'POST' | 'PUT';
  url: URL;
  headers: Record<string, string>;
  body?: Uint8Array;
  /** The longest answer that is read. */
  mostBytes?: number;
  /** How long the service may stay silent. */
  timeoutMs?: number;
}

export interface Answer {
  status: number;
  ok: boolean;
  headers: Record<string, string | string[] | undefined>;
  body: Buffer;
}

const MOST_BYTES = 16 * 1024 ** 2;
const TIMEOUT_MS = 120_000;

async function readAtMost(body: AsyncIterable<Buffer>, declared: number, most: number, url: URL): Promise<Buffer> {
  const tooLarge = new HerdlensError(
    'too-large',
    `${url.origin} answered with over ${formatBytes(most)}, which is too large. Nothing was stored.`,
  );
  if (declared > most) throw tooLarge;
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of body) {
    length += chunk.length;
    if (length > most) throw tooLarge;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** One call to a team's service, by way of the user's proxy. A redirect is refused, since the key would go along. */
export async function send(env: Env, call: Call): Promise<Answer> {
  const { url, mostBytes = MOST_BYTES, timeoutMs = TIMEOUT_MS, ...message } = call;
  const upstream = createUpstream(networkOf(env, process.cwd()));
  try {
    const body = await upstream.send({ ...message, url, timeoutMs, headers: Object.entries(call.headers) });
    const { statusCode: status = 0, headers } = body;
    if (status >= 300 && status < 400) {
      throw new HerdlensError(
        'remote-redirect',
        `${url.origin} answered with a redirect (HTTP ${status}), which no key is sent across. Name its final address, or its region.`,
      );
    }
    // A login page or a proxy's notice must not pass for a delivery.
    if (status < 300 && String(headers['content-type']).startsWith('text/html')) {
      throw new HerdlensError('remote-refused', `${url.origin} answered with a web page. Check its address.`);
    }
    const declared = call.method === 'HEAD' ? 0 : Number(headers['content-length']);
    return { status, ok: status < 300, headers, body: await readAtMost(body, declared, mostBytes, url) };
  } catch (error) {
    if (error instanceof HerdlensError) throw error;
    throw new HerdlensError(
      'remote-unreachable',
      `No whole answer came from ${describeFailure(url, error)}. Check its address, and try again.`,
    );
  } finally {
    upstream.destroy();
  }
}
