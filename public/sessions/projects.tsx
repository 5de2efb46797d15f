import type { VNode } from 'preact';
import type { ProjectRow } from '../../server/model/api/runs.ts';
import { formatCount } from '../../server/model/format.ts';
import { here, move } from '../lib/place.ts';
import { changes } from '../lib/pulse.ts';
import { usePages } from '../lib/resource.ts';
import { folderName, pathEnd } from '../lib/words.ts';
import { List } from '../ui/list.tsx';
import { Loaded } from '../ui/states.tsx';

/** By name, since an order by activity would shuffle under the reader. */
function withAll(projects: ProjectRow[]): ProjectRow[] {
  const sum = (field: 'runs' | 'live'): number => projects.reduce((total, row) => total + row[field], 0);
  const byName = projects.toSorted(
    (left, right) =>
      folderName(left.project).localeCompare(folderName(right.project)) || left.project.localeCompare(right.project),
  );
  return [{ project: '', runs: sum('runs'), live: sum('live'), lastActiveAt: 0 }, ...byName];
}

/** Folders of one name, such as worktrees, are told apart by their parents. */
function nameAmong(projects: ProjectRow[], path: string): string {
  const hasTwin = projects.some(({ project }) => project !== path && folderName(project) === folderName(path));
  return hasTwin ? pathEnd(path) : folderName(path);
}

export function Projects(): VNode {
  const { project: selected = '' } = here.use();
  const projects = usePages<ProjectRow>('/projects', changes.use());
  return (
    <div class="column projects">
      <header>
        <h3>Projects</h3>
      </header>
      <Loaded of={projects}>
        {({ items }) => (
          <List
            label="Projects"
            items={withAll(items)}
            rowHeight={32}
            selected={selected}
            keyOf={({ project }) => project}
            onEnd={projects.more}
            onSelect={({ project }) => move({ project, run: undefined, turn: undefined, lane: undefined })}
          >
            {({ project, runs, live }) => (
              <div class="line" title={project}>
                <span class="clip">{project ? nameAmong(items, project) : 'All projects'}</span>
                {live > 0 && <i class="dot live" title={`${live} live`} />}
                <span class="figure dim">{formatCount(runs)}</span>
              </div>
            )}
          </List>
        )}
      </Loaded>
    </div>
  );
}
