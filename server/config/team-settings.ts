import * as z from 'zod';
import { configSection } from './config.ts';

export const URL_RULE = 'Write an http or https URL with no login, query or fragment.';
export const BUCKET_RULE = 'Write it like "s3://team-runs" or "s3://team-runs/some/folder".';
export const BUCKET = /^s3:\/\/([a-z\d][a-z\d.-]{1,62})((?:\/\w[\w.-]*)*)\/?$/;
export const REGION = /^[a-z\d-]{1,32}$/;

function isPlainUrl(text: string): boolean {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url !== undefined && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname;
}

/** A service's address, with no slash at its end. */
export const serviceUrl = z
  .string()
  .trim()
  .refine(isPlainUrl, URL_RULE)
  .transform((text) => new URL(text).href.replace(/\/+$/, ''));

// With a setting left out, these two would send runs somewhere else, or at another time, than the user meant.
export const remoteSettings = configSection(
  'remote',
  z
    .strictObject({
      bucket: z
        .string()
        .trim()
        .regex(BUCKET, BUCKET_RULE)
        .optional()
        .describe('An S3-compatible bucket, such as `"s3://team-runs/shop"`.'),
      endpoint: serviceUrl.optional().describe("The URL of the bucket's service. Leave it out for AWS."),
      region: z
        .string()
        .regex(REGION, 'Write a region like "eu-west-1".')
        .optional()
        .describe("The bucket's region. Without it, `AWS_REGION`, `AWS_DEFAULT_REGION` or `us-east-1` is used."),
    })
    .describe('The bucket that `push`, `pull` and `list --remote` use.'),
  'throw',
);

export const otlpSettings = configSection(
  'otlp',
  z
    .strictObject({
      endpoint: serviceUrl
        .optional()
        .describe("The collector's URL, to which `/v1/traces` is added. Without it, nothing is sent."),
      content: z.boolean().default(false).describe('Also send prompts, replies, tool arguments and tool results.'),
      automatic: z
        .boolean()
        .default(true)
        .describe('Send while agents run. If this is off, only `herdlens otlp` sends.'),
      attributes: z
        .record(z.string(), z.string())
        .default({})
        .describe('Resource attributes, such as `{ team = "shop" }`.'),
    })
    .describe('Export to an OpenTelemetry collector.'),
  'throw',
);
