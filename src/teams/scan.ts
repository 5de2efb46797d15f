// A last look for secrets, over what is about to leave the machine.
import { randomBytes } from 'node:crypto';
import type { Env } from '../../server/config/home.ts';
import { createRedactor, literalFinder, secretsInEnv } from '../../server/redact/redactor.ts';
import type { Trace } from '../share/trace/import/read.ts';

export interface Finding {
  rule: string;
  /** The first place that holds one. The value itself is never reported. */
  where: string;
  /** How many events do. */
  count: number;
}

export function scanTrace({ manifest, events }: Trace, env: Env): Finding[] {
  const redactor = createRedactor(randomBytes(32), [literalFinder(new Set(secretsInEnv(env)))]);
  // Ids and digests look random, and outside a body they lack the key that would say what they are.
  const inFields = (fields: unknown): string[] =>
    redactor.json(JSON.stringify(fields)).rules.filter((rule) => rule !== 'high_entropy');
  const findings = new Map<string, Finding>();

  function note(where: string, rules: string[]): void {
    for (const rule of new Set(rules)) {
      const earlier = findings.get(rule) ?? { rule, where, count: 0 };
      findings.set(rule, { ...earlier, count: earlier.count + 1 });
    }
  }

  note('the command or its environment', inFields(manifest));
  for (const { type, turn, attrs, payload } of events) {
    note(`${type} of turn ${turn}`, [...inFields(attrs), ...redactor.response(payload() ?? '').rules]);
  }
  return [...findings.values()];
}
