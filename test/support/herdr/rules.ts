// What all parts of the fake share: Herdr's refusals, and how its releases differ.

export class Refusal extends Error {
  constructor(
    readonly code: string,
    message = code,
  ) {
    super(message);
  }
}

export function insist(condition: unknown, code: string, message?: string): asserts condition {
  if (!condition) throw new Refusal(code, message);
}

export const PROFILES = {
  '0.8.0': { protocol: 19, clientDraws: false, resumeArgv: false, replaysEvents: true },
  '0.8.2': { protocol: 20, clientDraws: false, resumeArgv: false, replaysEvents: true },
  '0.9.0': { protocol: 22, clientDraws: true, resumeArgv: false, replaysEvents: true },
  '0.9.5': { protocol: 22, clientDraws: true, resumeArgv: true, replaysEvents: false },
};

export type Version = keyof typeof PROFILES;

export const atLeast = (version: string, oldest: string) => version.localeCompare(oldest, 'en', { numeric: true }) >= 0;

/** Herdr leaves out absent values and empty maps; it never sends them as null. */
export function compact(record: object) {
  const isEmptyMap = (value) => typeof value === 'object' && !Array.isArray(value) && Object.keys(value).length === 0;
  return Object.fromEntries(Object.entries(record).filter(([, value]) => value != null && !isEmptyMap(value)));
}
