import type { VNode } from 'preact';
import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import type { RunRow } from '#server/model/api/runs.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { formatAge, plural } from '#server/model/format.ts';
import { currentAddress, move, useDefaultRun } from '../lib/address.ts';
import { useNow } from '../lib/clock.tsx';
import { FleetContext, useLaunchers } from '../lib/hub-state.ts';
import { useKeys } from '../lib/keys.ts';
import { projectNamer } from '../lib/project-names.ts';
import { usePages } from '../lib/resource.ts';
import { withQuery } from '../lib/source.ts';
import { folderName, runTitle } from '../lib/words.ts';
import { troubleOf } from '../ui/health.tsx';
import { List } from '../ui/list.tsx';
import { Choice, ContextMeter, chosen, cycled, Money } from '../ui/parts.tsx';
import { CacheClock, KindTag, NoRuns, RunDot } from '../ui/run.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Hits } from './hits.tsx';
import { RUN_START } from './place.ts';

const SHOWS = { all: 'All', recent: '24 h', live: 'Live', starred: '★' };
const RUNS_A_PAGE = 50;

interface RowProps {
  run: RunRow;
  now: number;
  /** Set while the list has several projects. */
  projectName: string | false;
}

/** A live run says what is wrong with it, or else how long its cache stays warm. */
function Facts({ run, now, projectName }: RowProps): VNode {
  const status = useContext(FleetContext).data?.agents.find(({ runId }) => runId === run.id);
  const trouble = status && troubleOf(status);
  if (trouble)
    return (
      <span class={`clip ${trouble.tone}`} title={trouble.reason}>
        {trouble.label}
      </span>
    );
  if (run.depth > 0) return <span class="clip">{run.parent?.model ?? run.model}</span>;
  // The time comes early, since the end of the line is cut in a narrow column.
  return (
    <span class="clip">
      {run.agent} ·{' '}
      {status?.cacheColdAt ? (
        <>
          cache <CacheClock coldAt={status.cacheColdAt} />
        </>
      ) : (
        formatAge(now - run.lastActiveAt)
      )}{' '}
      · {joinFacts(projectName || run.branch, plural(run.turns, 'turn'))}
    </span>
  );
}

function RunItem({ run, now, projectName }: RowProps): VNode {
  return (
    <div class={run.depth > 0 ? 'child' : undefined} style={{ marginLeft: `${Math.min(run.depth, 4) * 14}px` }}>
      <div class="line">
        <RunDot run={run} />
        <span class="clip name">{runTitle(run)}</span>
        {(run.starred || run.projectStarred) && (
          <span class="warn" title={run.starred ? 'Starred' : "Kept by its project's star"}>
            {run.starred ? '★' : '☆'}
          </span>
        )}
        <Money of={run} />
      </div>
      <div class="line second">
        <KindTag run={run} />
        <Facts run={run} now={now} projectName={projectName} />
        <ContextMeter share={run.contextShare} isLive={run.live} />
      </div>
    </div>
  );
}

function RunList({ show }: { show: keyof typeof SHOWS }): VNode {
  const { project, agent, hidden: showsHidden, run: selected } = currentAddress.use();
  const hidden = project || showsHidden || show === 'starred' ? 'show' : 'skip';
  // A link may lead to a run that lies past the first page.
  const [through, setThrough] = useState<string>();
  const runs = usePages<RunRow>(withQuery('/runs', { project, agent, show, hidden, through }), undefined, RUNS_A_PAGE);
  const isPastEnd = runs.data?.next && !runs.data.items.some(({ id }) => id === selected);
  useEffect(() => {
    if (isPastEnd && selected) setThrough(selected);
  }, [isPastEnd, selected]);
  const now = useNow(30_000);
  const projects = [...new Set(runs.data?.items.map((run) => run.project))];
  const nameOf = projectNamer(projects);
  useDefaultRun(selected ?? runs.data?.items[0]?.id);
  const none = project || agent || show !== 'all' ? <Empty title="No session matches" /> : <NoRuns />;
  return (
    <Loaded of={runs}>
      {({ items }) =>
        items.length === 0 ? (
          none
        ) : (
          <List
            label="Sessions"
            items={items}
            rowHeight={52}
            selected={selected}
            keyOf={({ id }) => id}
            onEnd={runs.more}
            onSelect={({ id }) => id !== selected && move({ ...RUN_START, run: id, part: undefined })}
          >
            {(run) => <RunItem run={run} now={now} projectName={projects.length > 1 && nameOf(run.project)} />}
          </List>
        )
      }
    </Loaded>
  );
}

/** Such as `live sessions in shop`. Undefined with no filter. */
function scopeOf(show: keyof typeof SHOWS, agent: string, project: string | undefined): string | undefined {
  const words = [show !== 'all' && show, agent, 'sessions', project && `in ${folderName(project)}`].filter(Boolean);
  return words.length > 1 ? words.join(' ') : undefined;
}

export function Runs(): VNode {
  const { q = '', agent = '', ...address } = currentAddress.use();
  const show = chosen(SHOWS, address.show);
  const launchers = useLaunchers();
  const box = useRef<HTMLInputElement>(null);
  useKeys({
    '/': ['search', () => box.current?.focus()],
    a: ['filter', () => move({ show: cycled(SHOWS, show, 1) })],
  });
  const [wantsFirst, setWantsFirst] = useState(false);
  const focusList = (): void => box.current?.closest('.column')?.querySelector<HTMLElement>('.list')?.focus();
  function enterList({ key, isComposing }: KeyboardEvent): void {
    if (isComposing || (key !== 'Enter' && key !== 'ArrowDown')) return;
    if (q.trim()) setWantsFirst(true);
    else focusList();
  }
  function onFirstOpened(): void {
    setWantsFirst(false);
    focusList();
  }
  const scope = scopeOf(show, agent, address.project);
  return (
    <div class="column runs">
      <header>
        <input
          ref={box}
          type="search"
          placeholder={`Search ${scope ?? 'all sessions'}`}
          aria-label="Search"
          value={q}
          onKeyDown={enterList}
          onInput={({ currentTarget }) => move({ q: currentTarget.value })}
        />
      </header>
      <header>
        <Choice label="Which sessions" options={SHOWS} value={show} onChange={(next) => move({ show: next })} />
        <select
          class="push"
          aria-label="Agent"
          value={agent}
          onChange={({ currentTarget }) => move({ agent: currentTarget.value })}
        >
          <option value="">Agents</option>
          {launchers.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </header>
      {q.trim() ? (
        <Hits query={q} scope={scope} onFirstOpened={wantsFirst ? onFirstOpened : undefined} />
      ) : (
        <RunList show={show} />
      )}
    </div>
  );
}
