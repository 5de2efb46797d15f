import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { finished } from 'node:stream/promises';
import { execa } from 'execa';
import * as z from 'zod';
import { exec } from '#server/agents/generic/agent.ts';
import { networkOf } from '#server/agents/routing/network.ts';
import { distFile, type Env, type Home, homeAt } from '#server/config/home.ts';
import { HerdlensError } from '#server/model/error.ts';
import type { Gate } from '#server/proxy/call.ts';
import { createUpstream } from '#server/proxy/upstream.ts';
import { resolveRun } from '#server/store/resolve-run.ts';
import { withStore } from '#server/store/with-store.ts';
import { openRun } from '#src/record/launch/launch.ts';
import { inThisProcess } from '#src/record/recorder/in-process.ts';
import { replay } from '#src/replay/replay.ts';
import type { ReplayResult } from '#src/replay/rerun/result.ts';
import type { TimelineEvent } from '#src/review/events.ts';
import { showRun } from '#src/review/show.ts';

const bundleSchema = z.object({
  args: z.array(z.string()),
  calls: z.array(z.object({ path: z.string(), request: z.unknown(), response: z.unknown() })),
});

/** Puts the bundled calls into a store, by passing them through a recorder. No agent runs. Gives the run's id. */
async function storeBundledRun(home: Home, cwd: string): Promise<string> {
  const { args, calls } = bundleSchema.parse(JSON.parse(readFileSync(distFile('quickstart/recording.json'), 'utf8')));
  const answers = calls.map(({ response }) => Buffer.from(JSON.stringify(response)));
  const gate: Gate = {
    offline: true,
    wants: () => true,
    decide: async (call) => ({
      kind: 'answer',
      call,
      replayed: true,
      answer: { status: 200, headers: [], body: answers.splice(0, 1) },
    }),
  };
  const host = inThisProcess(() => ({ gate }));
  const run = await openRun({ agent: exec, args, cwd, env: {}, home, snapshots: false, host });
  const upstream = createUpstream(networkOf({}, cwd));
  try {
    for (const call of calls) {
      const [url, body] = [new URL(run.plan.baseUrl + call.path), Buffer.from(JSON.stringify(call.request))];
      const answer = await upstream.send({ url, method: 'POST', headers: [], body });
      await finished(answer.resume());
    }
    return run.plan.spec.run.id;
  } finally {
    upstream.destroy();
    await run.close(0);
  }
}

export interface TestRun {
  passed: number;
  failed: number;
  lines: string[];
}

export interface ReplayDemo {
  dir: string;
  origin: string;
  before: TestRun;
  replay: Pick<
    ReplayResult,
    'verdict' | 'failure' | 'served' | 'matchedExact' | 'divergences' | 'unmatched' | 'liveCalls'
  >;
  events: TimelineEvent[];
  after: TestRun;
  ok: boolean;
}

export const USUAL_DIR = 'herdlens-demo';

/** How the recording was made. */
const ORIGIN =
  "No real model made this recording. It is of the project's agent.mjs, a small scripted agent, talking to the " +
  "stand-in provider of herdlens's test suite, which gave answers written in advance.";

function makeProject(dir: string): string {
  if (existsSync(dir) && (!statSync(dir).isDirectory() || readdirSync(dir).length > 0)) {
    throw new HerdlensError(
      'folder-not-empty',
      `${dir} is already there, and was left alone. Remove it, or name another folder with --dir.`,
    );
  }
  cpSync(distFile('quickstart/project'), dir, { recursive: true });
  return realpathSync(dir);
}

async function runTests(cwd: string): Promise<TestRun> {
  const { stdout: lines } = await execa(process.execPath, ['check.mjs'], { cwd, lines: true, reject: false });
  const count = (word: string): number => lines.filter((line) => line.startsWith(word)).length;
  return { passed: count('ok'), failed: count('FAIL'), lines };
}

/** Makes a project with a bug, and replays on it a run that mends it. The user's own store is not used. */
export async function replayDemo(options: { cwd: string; env: Env; dir?: string }): Promise<ReplayDemo> {
  const dir = makeProject(resolve(options.cwd, options.dir ?? USUAL_DIR));
  const home = homeAt(mkdtempSync(join(tmpdir(), 'herdlens-')));
  const env = { PATH: dirname(process.execPath) + delimiter + options.env.PATH, HOME: home.dataDir };
  try {
    const before = await runTests(dir);
    const result = await replay({ home, env, cwd: dir, run: await storeBundledRun(home, dir), inPlace: true });
    const { events } = await withStore(home, (store) =>
      showRun(store, resolveRun(store, result.runId ?? result.parent, dir)),
    );
    const after = await runTests(dir);
    const { verdict, failure, served, matchedExact, divergences, unmatched, liveCalls } = result;
    // The tests failed, the replay went as recorded, and the tests passed.
    const ok = before.failed > 0 && verdict === 'reproduced' && after.passed === before.passed + before.failed;
    const summary = { verdict, failure, served, matchedExact, divergences, unmatched, liveCalls };
    return { dir, origin: ORIGIN, before, replay: summary, events, after, ok };
  } finally {
    rmSync(home.dataDir, { recursive: true, force: true });
  }
}
