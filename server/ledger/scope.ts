// What `--project`, `--all` and `--since` ask for.
import { existsSync, realpathSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { projectOf } from '#server/config/project.ts';
import { HerdlensError } from '#server/model/error.ts';
import { joinWords, oneLine } from '#server/model/format.ts';
import { allProjects } from '#server/store/projects.ts';
import type { Store } from '#server/store/store.ts';
import { calendarOf, rangeOf } from './calendar.ts';

export interface ProjectScope {
  cwd: string;
  /** Every project, not only the one around `cwd`. */
  all?: boolean;
  /** Only this project: its name, or any folder in it. */
  project?: string;
}

/** A project's name comes before a folder of the same name, which `./NAME` asks for. */
export function findProject(store: Store, given: string, cwd: string): string {
  const projects = allProjects(store);
  const path = resolve(cwd, given);
  const [named, ...others] = projects.filter((project) => basename(project) === given);
  if (others.length > 0) {
    const paths = joinWords([named ?? '', ...others], 'and');
    throw new HerdlensError('no-such-project', `${oneLine(paths, 600)} have the same name. Give the path of one.`);
  }
  if (named !== undefined) return named;
  if (projects.includes(path)) return path;
  if (existsSync(path)) return projectOf(realpathSync.native(path));
  throw new HerdlensError(
    'no-such-project',
    `"${oneLine(given)}" is neither a project's name nor a folder. \`herdlens usage --by project\` lists the projects.`,
  );
}

/** Undefined for every project. */
export function projectIn(store: Store, { cwd, all, project }: ProjectScope): string | undefined {
  if (project !== undefined) return findProject(store, project, cwd);
  return all ? undefined : projectOf(cwd);
}

/** When a date, or an age such as `7d`, begins in the user's own time zone. */
export function startOf(since: string | undefined, now = Date.now()): number | undefined {
  return since === undefined ? undefined : rangeOf({ since }, calendarOf(undefined), now).since;
}
