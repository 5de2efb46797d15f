import type { Env } from '#server/config/home.ts';
import type { Message } from '#server/model/conversation.ts';
import type { Provider } from '#server/model/http.ts';
import type { Move, PathMap } from '#server/wire/rewrite/paths.ts';
import type { ConfigFolder } from './agent.ts';

/** One start of an agent: its arguments, and what it reads on stdin. */
export interface AgentInvocation {
  args: string[];
  input?: string;
}

/** Where the agent runs again. */
export interface RerunPaths {
  cwd: string;
  scratchDir: string;
  toActual: PathMap;
}

export interface RerunFolder extends ConfigFolder {
  /** The entries that the agent writes to and that name the project, as in what the user trusts. They are copied. */
  settings: RegExp;
  /** The entries that hold sessions and other state, which a replay must not share. */
  state: RegExp;
  /** Why the agent will not find the folder's login from a stand-in, and the remedy. Undefined if it will. */
  whyNoLogin?(folder: string): string | undefined;
  /** Finishes a stand-in for the folder, and gives what the agent's environment needs besides. */
  prepare?(
    folder: Move,
    project: Move,
    env: Env,
    recorded: Env | undefined,
  ): { env: Env; moves: Move[]; files: [from: string, to: string][] };
}

/** The files of a project that tell the agent how to work: its memory, skills, settings and hooks. */
interface ProjectInstructions {
  /** Matches a path from the project's root: that of such a file, or of a folder of them and all within it. */
  paths: RegExp;
  /** What the agent keeps among them that is no instruction. */
  except?: RegExp;
  /** Without these, a headless agent silently skips some of them in a folder that it has not seen. */
  trustFlags: string[];
}

export interface SandboxInput {
  settings: readonly string[];
  /** The recorded conversation, in which the agent told the model of its sandbox. */
  messages: readonly Message[];
  /** The user's config folder. */
  folder: string;
  /** The run comes from somebody else's trace, so its settings are not the user's. */
  isForeign: boolean;
  isInPlace: boolean;
  wasInteractive: boolean;
}

export interface Sandbox {
  settings: string[];
  /** Why the agent may do less than it did in the recording, and the remedy. */
  note?: string;
}

/** How to drive an agent whose conversation is all in its requests, so that it can be started at any point of one. */
export interface RerunDriver {
  /** Absent, as is `keyVariable`, for an agent that calls any vendor. */
  provider?: Provider;
  /** Set to a placeholder where a replay would otherwise lack a login. */
  keyVariable?: string;
  /** It takes any name of its provider's after `--model`, and fits its requests to it. The others refuse a new name, or change their tools. */
  takesModels: boolean;
  folder: RerunFolder;
  instructions: ProjectInstructions;
  /** The tools that most work needs, for an agent that is allowed each by name. */
  usualTools?: string[];
  isInteractive(args: readonly string[]): boolean;
  /** The user's arguments without those that choose a session, a folder or a mode. */
  settingsIn(args: readonly string[]): string[];
  /** The settings of an interactive run, for when nobody is there to allow `tools`. */
  unattended(settings: readonly string[], tools: readonly string[]): string[];
  /** For an agent whose right to write depends on the user's settings, or on their trust in a folder. */
  sandbox?(input: SandboxInput): Sandbox;
  /** Arguments that make it remember `past`, for an agent whose tools depend on that. */
  remember?(past: readonly Message[], place: RerunPaths): string[];
  headless(settings: readonly string[], prompt: string, continues: boolean): AgentInvocation;
  interactive(settings: readonly string[], prompt: string | null): AgentInvocation;
}

/** Leaves out each flag of `names` with the value after it, if it has one. */
export function withoutOptions(args: readonly string[], names: string): string[] {
  const isNamed = (arg = ''): boolean => names.split(' ').includes(arg);
  return args.filter((arg, at) => !isNamed(arg.split('=', 1)[0]) && (arg.startsWith('-') || !isNamed(args[at - 1])));
}

export function withoutSwitches(args: readonly string[], names: string): string[] {
  return args.filter((arg) => !names.split(' ').includes(arg));
}

export function afterDashes(prompt: string | null): string[] {
  return prompt === null ? [] : ['--', prompt];
}
