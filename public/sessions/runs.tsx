import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { RunRow } from '../../server/model/api/runs.ts';
import { joinFacts } from '../../server/model/events/core.ts';
import { formatAge, plural } from '../../server/model/format.ts';
import type { SearchHit, SearchResult } from '../../server/model/ledger.ts';
import { useNow } from '../lib/clock.ts';
import { useKeys } from '../lib/keys.ts';
import { here, move } from '../lib/place.ts';
import { changes } from '../lib/pulse.ts';
import { usePages, useResource } from '../lib/resource.ts';
import { withQuery } from '../lib/source.ts';
import { folderName, runTitle } from '../lib/words.ts';
import { List } from '../ui/list.tsx';
import { Choice, chosen, cycled, Fullness, Money } from '../ui/parts.tsx';
import { KindTag, NO_RUNS, RunDot } from '../ui/run.tsx';
import { Empty, Loaded } from '../ui/states.tsx';

const SHOWS = { all: 'All', recent: '24 h', live: 'Live' };
const AGENTS = ['claude', 'codex', 'grok'];
const RUNS_A_PAGE = 50;
const TYPING_MS = 200;

function RunItem({ run, now }: { run: RunRow; now: number }): VNode {
  const facts =
    run.depth > 0
      ? (run.parent?.model ?? run.model)
      : joinFacts(run.agent, plural(run.turns, 'turn'), formatAge(now - run.lastActiveAt));
  return (
    <div class={run.depth > 0 ? 'child' : undefined} style={{ marginLeft: `${Math.min(run.depth, 4) * 14}px` }}>
      <div class="line">
        <RunDot run={run} />
        <span class="clip name">{runTitle(run)}</span>
        <Money of={run} />
      </div>
      <div class="line second">
        <KindTag run={run} />
        <span class="clip">{facts}</span>
        <Fullness share={run.contextShare} isLive={run.live} />
      </div>
    </div>
  );
}

function RunList({ show }: { show: keyof typeof SHOWS }): VNode {
  const { project, agent, run: selected } = here.use();
  const runs = usePages<RunRow>(withQuery('/runs', { project, agent, show }), changes.use(), RUNS_A_PAGE);
  const now = useNow(30_000);
  const none = project || agent || show !== 'all' ? { title: 'No session matches' } : NO_RUNS;
  return (
    <Loaded of={runs}>
      {({ items }) =>
        items.length === 0 ? (
          <Empty {...none} />
        ) : (
          <List
            label="Sessions"
            items={items}
            rowHeight={52}
            selected={selected}
            keyOf={({ id }) => id}
            onEnd={runs.more}
            onSelect={({ id }) => move({ run: id, turn: undefined, lane: undefined })}
          >
            {(run) => <RunItem run={run} now={now} />}
          </List>
        )
      }
    </Loaded>
  );
}

function Hits({ query }: { query: string }): VNode {
  const { project, agent, turn } = here.use();
  const [text, setText] = useState<string>();
  const [picked, setPicked] = useState<SearchHit>();
  useEffect(() => {
    const timer = setTimeout(() => setText(query), TYPING_MS);
    return () => clearTimeout(timer);
  }, [query]);
  const keyOf = ({ turnId, half }: SearchHit): string => `${turnId} ${half}`;
  function open(hit: SearchHit): void {
    setPicked(hit);
    move({ run: hit.runId, turn: String(hit.turnId), lane: undefined, tab: undefined });
  }
  return (
    <Loaded of={useResource<SearchResult>(text === undefined ? null : withQuery('/search', { text, project }))}>
      {({ hits: all, stopped }) => {
        const hits = all.filter((hit) => !agent || hit.agent === agent);
        if (hits.length === 0)
          return <Empty title="Nothing was found" why="A search covers prompts, replies, commands and tool results." />;
        return (
          <>
            <List
              label="Search results"
              items={hits}
              rowHeight={52}
              keyOf={keyOf}
              selected={picked && String(picked.turnId) === turn ? keyOf(picked) : undefined}
              onSelect={open}
            >
              {(hit) => (
                <>
                  <div class="clip">{hit.snippet}</div>
                  <div class="line second">
                    {joinFacts(hit.agent, folderName(hit.project), formatAge(Date.now() - hit.at))}
                  </div>
                </>
              )}
            </List>
            {stopped && <footer class="dim">There may be more. Add a word to narrow it.</footer>}
          </>
        );
      }}
    </Loaded>
  );
}

export function Runs(): VNode {
  const { q = '', agent = '', ...place } = here.use();
  const show = chosen(SHOWS, place.show);
  const box = useRef<HTMLInputElement>(null);
  useKeys({
    '/': ['search', () => box.current?.focus()],
    a: ['all, 24 h, live', () => move({ show: cycled(SHOWS, show, 1) })],
  });
  function enterList({ key }: KeyboardEvent): void {
    if (key === 'Enter' || key === 'ArrowDown')
      box.current?.closest('.column')?.querySelector<HTMLElement>('.list')?.focus();
  }
  return (
    <div class="column runs">
      <header>
        <input
          ref={box}
          type="search"
          placeholder="Search all conversations"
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
          <option value="">All agents</option>
          {AGENTS.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </header>
      {q.trim() ? <Hits query={q} /> : <RunList show={show} />}
    </div>
  );
}
