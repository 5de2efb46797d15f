export type Mode = 'headless' | 'interactive';

/** How `herdlens system-prompt` gets one request out of an agent, in a new home folder with no login. */
export interface FirstRequest {
  args: Partial<Record<Mode, string[]>>;
  env?: Record<string, string>;
  /** What spares it its first-run questions, by path in the home folder. `key` is the placeholder for an API key. */
  files?(cwd: string, key: string): Record<string, string>;
}

export const HELLO = 'Hello';
