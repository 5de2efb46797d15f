// What an agent is given to plan a recorded launch, and what it answers.
import type { Env } from '#server/config/home.ts';
import type { Route } from '#server/proxy/routes.ts';

/** A launch as the user asked for it. */
export interface LaunchInput {
  /** The recorder's, without `/v1`. */
  baseUrl: string;
  args: string[];
  env: Env;
  cwd: string;
  /** Not made yet. For files that the agent needs while the run lives. */
  scratchDir: string;
}

/** Writes the files that an agent needs just before it starts. It may return what to do once the agent has exited. */
export type SetUp = () => (() => void) | undefined;

/** How to make one launch go through the recorder, and on to wherever it would have gone. */
export interface Routing {
  /** In place of the user's. */
  args: string[];
  /** Added to the user's. */
  env: Env;
  routes: Route[];
  /** What the agent's own settings add to its environment, such as a proxy that the recorder must use too. */
  settingsEnv?: Env;
  /** Variables to store with the run, as a replay or fork of it must know them. */
  storedEnv?: Record<string, string>;
  /** Where the recorder asks which region a ChatGPT login's calls must go to. */
  chatGptBackend?: string;
  /** The folder that the agent will work in, where a flag of its own changes that. */
  workDir?: string;
  declaredWindow?: number;
  /** See `WindowEvidence`. */
  isDefaultLimitKnown?: boolean;
  /** Why this set-up will bypass the recorder, and the remedy. The agent still starts. */
  bypass?: string;
  /** No setting of the user's causes the bypass, so `doctor` finds no fault in it. */
  isBypassUsual?: boolean;
  /** What to try if the run records nothing. */
  ifEmpty?: string;
  /** Ignored paths that snapshots should keep, from the agent's folder. */
  alsoCapture?: string[];
  setUp?: SetUp;
}
