import * as fs from 'node:fs';
import { basename, join } from 'node:path';
import type { RerunFolder } from '#server/agents/rerun-driver.ts';
import { configDir } from '#server/agents/state-files.ts';
import type { Env } from '#server/config/home.ts';
import type { Run } from '#server/model/run.ts';
import { type Move, pathMap } from '#server/wire/rewrite/paths.ts';
import type { Recording } from '../player/recording.ts';

function copySettings(from: string, to: string, moves: Move[]): void {
  if (fs.statSync(from).isDirectory()) fs.cpSync(from, to, { recursive: true, dereference: true });
  else fs.writeFileSync(to, pathMap(moves).text(fs.readFileSync(from, 'utf8')), { mode: 0o600 });
}

/** Uses the config folder that the run used, if it still exists. A trace may not choose a folder on this machine. */
function withAccountOf(run: Run | undefined, { variable }: RerunFolder, env: Env): Env {
  const recorded = run?.env[variable];
  return run?.kind !== 'trace' && recorded && fs.existsSync(recorded) ? { ...env, [variable]: recorded } : env;
}

export function usersConfigFolder(folder: RerunFolder, run: Run, env: Env): string {
  return configDir(folder, withAccountOf(run, folder, env));
}

/** For a run that will need the user's login, if the temporary config folder will lack it. */
export function loginWarning(recording: Recording, env: Env): string | undefined {
  const { driver } = recording;
  if (!driver?.keyVariable || env[driver.keyVariable]) return undefined;
  const { folder } = driver;
  return folder.whyNoLogin?.(usersConfigFolder(folder, recording.run, env));
}

/** A config folder with the user's settings, skills and login, and none of their sessions. */
export function temporaryConfigFolder(
  folder: RerunFolder,
  recording: Recording | undefined,
  project: Move,
  scratch: string,
  given: Env,
): { env: Env; moves: Move[] } {
  const run = recording?.run;
  // A trace could name a folder that the user trusts, and so have its own files' settings and hooks trusted.
  const settingsMoves = recording?.foreign ? [] : [project];
  const env = withAccountOf(run, folder, given);
  const real = configDir(folder, env);
  // The folder keeps its name, since the name says which account pays.
  const temporary = join(scratch, '.agent', basename(real));
  fs.mkdirSync(temporary, { recursive: true, mode: 0o700 });
  for (const name of fs.existsSync(real) ? fs.readdirSync(real) : []) {
    const [from, to] = [join(real, name), join(temporary, name)];
    if (folder.state.test(name) || !fs.existsSync(from)) continue;
    if (folder.settings.test(name)) copySettings(from, to, settingsMoves);
    else fs.symlinkSync(from, to);
  }
  const extra = folder.prepare?.([real, temporary], project, env, run?.env);
  for (const [from, to] of extra?.files ?? []) copySettings(from, to, settingsMoves);
  const moves: Move[] = [[run?.env.HOME ? configDir(folder, run.env) : real, temporary], ...(extra?.moves ?? [])];
  return { env: { [folder.variable]: temporary, ...extra?.env }, moves };
}
