import type { VNode } from 'preact';
import { PROJECT_FLAGS, type ProjectFlag, type ProjectRow } from '#server/model/api/runs.ts';
import { formatCount } from '#server/model/format.ts';
import { currentAddress, move } from '../lib/address.ts';
import { write } from '../lib/hub-state.ts';
import { useKeys } from '../lib/keys.ts';
import { usePages } from '../lib/resource.ts';
import { withQuery } from '../lib/source.ts';
import { classes, folderName, pathEnd } from '../lib/words.ts';
import { showToast } from '../ui/copy.tsx';
import { List } from '../ui/list.tsx';
import { Loaded } from '../ui/states.tsx';
import { RUN_START } from './place.ts';

const FLAG_WORDS = {
  starred: { verb: 'Star', effect: 'Keep all its sessions from herdlens gc' },
  hidden: { verb: 'Hide', effect: 'Leave it out of the lists. Its spend still counts.' },
};

/** By name, since an order by activity would shuffle under the reader. */
function withAll(projects: ProjectRow[], showsHidden: boolean): ProjectRow[] {
  const sum = (field: 'runs' | 'live'): number =>
    projects.reduce((total, row) => total + row[row.hidden && !showsHidden ? 'live' : field], 0);
  const byName = projects.toSorted(
    (left, right) =>
      folderName(left.project).localeCompare(folderName(right.project)) || left.project.localeCompare(right.project),
  );
  const all = { project: '', runs: sum('runs'), live: sum('live'), lastActiveAt: 0, starred: false, hidden: false };
  return [all, ...byName];
}

/** Folders of one name, such as worktrees, are told apart by their parents. */
function nameAmong(projects: ProjectRow[], path: string): string {
  const isAmbiguous = projects.some(({ project }) => project !== path && folderName(project) === folderName(path));
  return isAmbiguous ? pathEnd(path) : folderName(path);
}

function toggle(row: ProjectRow | undefined, flag: ProjectFlag): void {
  if (!row) {
    showToast('Choose a project first.');
    return;
  }
  void write(withQuery('/projects/flags', { project: row.project, flag }), { method: row[flag] ? 'DELETE' : 'PUT' });
}

function FlagButton({ row, flag }: { row: ProjectRow; flag: ProjectFlag }): VNode {
  const { verb, effect } = FLAG_WORDS[flag];
  return (
    <button
      type="button"
      aria-label={`${verb} project`}
      aria-pressed={row[flag]}
      title={effect}
      onClick={() => toggle(row, flag)}
    >
      {verb}
    </button>
  );
}

export function Projects(): VNode {
  const { project: selected = '', hidden } = currentAddress.use();
  const showsHidden = hidden !== undefined;
  const projects = usePages<ProjectRow>('/projects');
  const all = projects.data?.items ?? [];
  const chosen = all.find(({ project }) => project === selected);
  // One that has just been hidden stays until the reader moves on, so that it can be undone.
  const listed = all.filter((row) => !row.hidden || showsHidden || row.live > 0 || row === chosen);
  const hiddenCount = all.filter(({ hidden }) => hidden).length;
  useKeys({
    '*': ['star project', () => toggle(chosen, 'starred')],
    x: ['hide project', () => toggle(chosen, 'hidden')],
  });
  return (
    <div class="column projects">
      <header>
        <h3>Projects</h3>
      </header>
      <Loaded of={projects}>
        {() => (
          <List
            label="Projects"
            items={withAll(listed, showsHidden)}
            rowHeight={32}
            selected={selected}
            keyOf={({ project }) => project}
            onEnd={projects.more}
            onSelect={({ project }) => move({ ...RUN_START, project, run: undefined, part: undefined })}
          >
            {({ project, runs, live, starred, hidden }) => (
              <div class="line" title={project}>
                <span class={classes('clip', hidden && 'dim')}>
                  {project ? nameAmong(all, project) : 'All projects'}
                </span>
                {starred && (
                  <span class="warn" title="Starred">
                    ★
                  </span>
                )}
                {live > 0 && <i class="dot live" title={`${live} live`} />}
                <span class="figure dim">{formatCount(runs)}</span>
              </div>
            )}
          </List>
        )}
      </Loaded>
      {chosen && (
        <footer class="line">
          {PROJECT_FLAGS.map((flag) => (
            <FlagButton key={flag} row={chosen} flag={flag} />
          ))}
        </footer>
      )}
      {hiddenCount > 0 && (
        <footer>
          <button
            type="button"
            aria-pressed={showsHidden}
            onClick={() => move({ hidden: showsHidden ? undefined : 'show' })}
          >
            Show {hiddenCount} hidden
          </button>
        </footer>
      )}
    </div>
  );
}
