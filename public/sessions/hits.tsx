import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { joinFacts } from '#server/model/events/core.ts';
import { formatAge } from '#server/model/format.ts';
import type { SearchHit, SearchResult } from '#server/model/ledger.ts';
import { promptName } from '#server/model/prompt.ts';
import { patternOf, termsOf } from '#server/model/search-words.ts';
import { currentAddress, keepPlace, move } from '../lib/address.ts';
import { useResource } from '../lib/resource.ts';
import { withQuery } from '../lib/source.ts';
import { folderName } from '../lib/words.ts';
import { List } from '../ui/list.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { marked } from '../ui/text.tsx';
import { formatHit, showHit } from './place.ts';

const TYPING_MS = 200;

function HitItem({ hit, query }: { hit: SearchHit; query: string }): VNode {
  const { snippet, prompt, agent, project, at } = hit;
  return (
    <>
      <div class="snippet">{marked(snippet, termsOf(query).map(patternOf))}</div>
      <div class="line second">
        {joinFacts(prompt !== null && promptName(prompt), agent, folderName(project), formatAge(Date.now() - at))}
      </div>
    </>
  );
}

interface HitsProps {
  query: string;
  /** Words for the filters that narrow it, such as `live sessions in shop`. */
  scope: string | undefined;
  /** Set while the first hit is wanted, and called once the search has been answered. */
  onFirstOpened: (() => void) | undefined;
}

export function Hits({ query, scope, onFirstOpened }: HitsProps): VNode {
  const { project, agent, show, hit: selected } = currentAddress.use();
  const [text, setText] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setText(query), TYPING_MS);
    return () => clearTimeout(timer);
  }, [query]);
  const result = useResource<SearchResult & { incomplete?: string }>(
    text === undefined ? null : withQuery('/search', { text, project, agent, show }),
  );
  const open = (hit: SearchHit): void => showHit(hit.runId, hit, hit.lane === 'main' ? hit.prompt : null, text);
  useLayoutEffect(() => {
    if (!onFirstOpened || text !== query || !result.data) return;
    const [first] = result.data.hits;
    if (first) {
      keepPlace();
      open(first);
    }
    onFirstOpened();
  });
  const widen = scope && (
    <footer>
      <button type="button" onClick={() => move({ project: undefined, agent: undefined, show: undefined })}>
        Search all sessions
      </button>
    </footer>
  );
  return (
    <Loaded of={result}>
      {({ hits, stopped, incomplete }) => (
        <>
          {hits.length === 0 ? (
            <Empty
              title={scope ? `Nothing was found in ${scope}` : 'Nothing was found'}
              why="A session must hold every word, in its prompts, replies, commands or tool results."
            />
          ) : (
            <List<SearchHit>
              label="Search results"
              items={hits}
              rowHeight={70}
              keyOf={formatHit}
              selected={selected}
              onSelect={open}
            >
              {(hit) => <HitItem hit={hit} query={text ?? query} />}
            </List>
          )}
          {incomplete && <footer class="warn">{incomplete}</footer>}
          {stopped && <footer class="dim">There may be more. Add a word to narrow it.</footer>}
          {widen}
        </>
      )}
    </Loaded>
  );
}
