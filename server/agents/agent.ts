// What herdlens knows about one agent. Every launch loads these objects, so a heavy part is a function that imports it.

import type { Env } from '#server/config/home.ts';
import type { DialectId } from '#server/model/conversation.ts';
import type { Provider } from '#server/model/http.ts';
import type { JsonObject } from '#server/model/json.ts';
import type { Progress } from '#server/model/progress.ts';
import type { QuotaWindow } from '#server/model/quota.ts';
import type { FlagTable } from './carried-flags.ts';
import type { DialogReader } from './dialog.ts';
import type { FirstRequest } from './first-request.ts';
import type { Remedies } from './remedies.ts';
import type { LiveSession } from './report.ts';
import type { RerunDriver } from './rerun-driver.ts';
import type { LaunchInput, Routing } from './routing/routing.ts';
import type { Vocabulary } from './tools/vocabulary.ts';
import type { Format } from './transcript/format.ts';
import type { WireFacts } from './wire-facts.ts';

/** How an agent uses a model's context window. The models' own windows are in `server/pricing`. */
interface ContextFacts {
  /** The prompt size at which it compacts, given the window that it works within. */
  compactsAt(window: number): number;
  /** It sizes every model by this vendor's rules, whatever the model's name. */
  assumedVendor?: 'anthropic';
  /** From this version on it gives a Claude model a million tokens unasked, as `4.06` for 4.6. */
  millionSince?: number;
  /** The most that it uses of such a model's window, unless the user asks for more. */
  defaultLimit?: number;
  /** The share of any other model's window that it works within. */
  usableShare?: number;
}

/** An agent with a launcher has a command of its own, `herdlens ID`, and a launch action in Herdr. */
interface Launcher {
  /** Its name where room is short. */
  label: string;
  npmPackage: string;
  /** For its action, after Herdr's prefix, best first. A default of Herdr's would be silently displaced. */
  herdrKeys: string[];
}

/** One way in which a recorded agent differs from an unrecorded one. `doctor` and docs/differences.md give the text. */
export interface Difference {
  text: string;
  /** The requests and fields in which a vendor can see it, with an API key, a login, or any. A test allows no others. */
  onWire?: { any?: string[]; key?: string[]; login?: string[] };
}

export interface ConfigFolder {
  /** Its usual name in the user's home. Other accounts are beside it, as `NAME-work`. */
  name: string;
  /** The variable that moves it. */
  variable: string;
  /** For a variable that names a folder further up: the path from there. herdlens then switches no accounts with it. */
  belowVariable?: string;
  /** Config folders of the copies that another program runs in a sandbox. Only their transcripts are of use. */
  sandboxed?(env: Env): { account: string; dir: string }[];
}

/** Each `dir` is the agent's config folder. */
interface Sessions {
  /** The argument that goes before the id of a session to resume. */
  resume: string;
  /** Matches a session's id, where that is no UUID. */
  idPattern?: RegExp;
  /** Which of its flags go with it when it is started again. */
  flags: FlagTable;
  /** It writes a title over its command line, so only a recording knows its flags. */
  hidesArguments?: boolean;
  /** With this flag too, the agent starts a copy of that session, under a new id. */
  copyFlag?: string;
  /** The sessions that a process has open, by the agent's own files. */
  openIn?(dir: string, pid: number): unknown[];
  /** The file that its background server holds for a while after a window has quit a session, if that server runs. */
  lockFile?(dir: string, sessionId: string): string | undefined;
}

/** Sessions that outlive their launch, and may still call its recorder. */
interface BackgroundSessions {
  /** The command lines of processes that all launches share. */
  sharedProcess: RegExp;
  /** Whether a live session's settings hold one of `marks`. */
  hasSession(dir: string, marks: string[]): boolean;
}

/** The hooks that `herdr integration install ID` gives the agent. */
export interface HerdrIntegration {
  /** How far the session that they report for a pane can be believed. */
  reports: /** They follow each change of session. */
    | 'every-session'
    /** They stay on the agent's first session. */
    | 'first-session'
    /** One background server runs all sessions, and reports each for the pane that started that server. */
    | 'any-pane';
  /** For hooks that report a session's file. It need not exist yet. */
  sessionAt?(path: string): string;
  /** The setting that turns hooks on, in a TOML file of the config folder, and what to tell the user then. */
  hookSetting?: { file: string; key: string[]; note: string };
}

/** An installed copy of an agent. */
export interface Installation {
  /** Its program, as found on the PATH. */
  path: string;
  env: Env;
  /** Of the first `node` on the PATH. */
  nodeMajor: number | undefined;
  /** Herdr has an integration for it, which is not installed or is out of date. */
  lacksIntegration: boolean;
}

export interface McpInput extends LaunchInput {
  /** The path of a file that holds the servers. It may be among `args` already, where the user's file was. */
  configFile: string;
  /** Those that speak over stdio. */
  servers: [name: string, server: { command: string; args: string[]; env?: Record<string, string> }][];
}

interface StatusLine {
  /** The JSON file in the config folder that has `statusLine.command`. */
  settingsFile: string;
  /** Reads what the agent hands to that command. */
  read(input: JsonObject): { windows: QuotaWindow[]; transcriptPath?: string };
}

/** Names of the agent's own environment variables. */
interface Variables {
  /** Names a file of certificates to trust. */
  ca?: string;
  /** Holds an API key. */
  key?: string;
  /** Says where a provider's API is, for a provider with no such variable of its own. */
  baseUrl?: Partial<Record<Provider, string>>;
  /** Those of `Routing.storedEnv` that an exported trace may carry. */
  shared?: string[];
}

export type AgentWith<Part extends keyof Agent> = Agent & Required<Pick<Agent, Part>>;

export interface Agent {
  /** What users type and runs store, as in `herdlens record ID`. */
  id: string;
  title: string;
  /** Null when the user's first argument is the program. */
  program: string | null;

  /**
   * Only reads: whatever must be written goes in `setUp`. Throws `bad-config` for settings that it cannot read.
   * Without it, the agent is known from its transcripts alone.
   */
  route?(input: LaunchInput): Routing | Promise<Routing>;
  launcher?: Launcher;
  /** True for `--version`, `login` and the like, which make no run. */
  callsNoModel?(args: readonly string[]): boolean;
  /** The user's arguments with a first prompt after them. With this, a task can be handed to it. */
  withPrompt?(args: readonly string[], prompt: string): string[];
  differences?: Difference[];
  /** Whether it takes a proxy from macOS's settings. */
  readsSystemProxy?: boolean;
  /** Flags with which it works in a new git worktree, whose path only it knows. */
  worktreeFlags?: string[];
  /** Hands it MCP servers. Without this, it gets the config file's path in `MCP_CONFIG_PATH`. */
  addMcpServers?(input: McpInput): { args: string[]; env?: Env };
  /** What a user types to give it an MCP server for good, before the server's name. */
  mcpAddCommand?: string;
  variables?: Variables;
  /** Its files that snapshots leave out, as `.gitignore` patterns. */
  neverSnapshot?: string[];

  folder?: ConfigFolder;
  sessions?: Sessions;
  backgroundSessions?: BackgroundSessions;
  herdr?: HerdrIntegration;
  /** Where Herdr misses the agent or its work, for `doctor`. It is a warning if the user has a remedy. */
  missedByHerdr?(installation: Installation): { text: string; remedy?: string } | undefined;
  statusLine?: StatusLine;
  /** How to get a first reading of its quota. With this, it has a card in `herdlens quota`. */
  quotaHint?: string;

  /** Its name in a trace, where that is not its id. */
  traceName?: string;
  /** Dialects that traces name after it. */
  traceDialects?: Record<string, DialectId>;
  firstRequest?: FirstRequest;
  /** Without one, a replay simply runs the recorded command again. */
  rerun?(): Promise<RerunDriver>;

  /** Reads its dialogs off a terminal's screen. */
  dialogs?(): Promise<DialogReader>;
  transcripts?(): Promise<Format>;
  /** What its own files say that it is doing now. They show an Esc, a No or a permission prompt, as no call does. */
  report?(session: LiveSession): Progress | undefined;
  wire?: WireFacts;
  vocabulary?: Vocabulary;
  context?: ContextFacts;
  remedies?: Remedies;
}
