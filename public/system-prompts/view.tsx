import type { VNode } from 'preact';
import type { PromptPart, PromptVersion } from '#server/model/api/prompts.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { formatTime, plural } from '#server/model/format.ts';
import { currentAddress, move, turnLink } from '../lib/address.ts';
import { useNow } from '../lib/clock.tsx';
import { useKeys } from '../lib/keys.ts';
import { usePages, useResource } from '../lib/resource.ts';
import { withQuery } from '../lib/source.ts';
import { Diff } from '../ui/diff.tsx';
import { List } from '../ui/list.tsx';
import { Choice, chosen, cycled, Pane, Tag } from '../ui/parts.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';

interface VersionProps {
  part: PromptPart;
  version: PromptVersion;
  earlier?: PromptVersion;
}

const PARTS: Record<PromptPart, string> = { system: 'System prompts', tools: 'Tool sets' };
const TABS = { changes: 'Changes', text: 'Text' };
const NEW_MS = 24 * 3_600_000;

function familyOf({ agent, lane, model }: PromptVersion): string {
  return joinFacts(agent, lane !== 'main' && lane, model);
}

function keyOf(version: PromptVersion): string {
  return `${familyOf(version)} ${version.hash}`;
}

function jumpToHunk(by: 1 | -1): void {
  const edge = document.querySelector('.pane')?.getBoundingClientRect().top ?? 0;
  const hunks = [...document.querySelectorAll('.hunk')].filter(
    (hunk) => (hunk.getBoundingClientRect().top - edge) * by > 2,
  );
  hunks.at(by > 0 ? 0 : -1)?.scrollIntoView();
}

function Version({ part, version, earlier }: VersionProps): VNode {
  const tabs = earlier ? TABS : { text: TABS.text };
  const tab = chosen<keyof typeof TABS>(tabs, currentAddress.use().tab);
  const current = useResource<{ text: string }>(`/turns/${version.turnId}/${part}`);
  const before = useResource<{ text: string }>(
    earlier && tab === 'changes' ? `/turns/${earlier.turnId}/${part}` : null,
  );
  useKeys({
    d: ['changes or text', () => move({ tab: cycled(tabs, tab, 1) })],
    n: ['change', () => jumpToHunk(1)],
    N: ['change', () => jumpToHunk(-1)],
  });
  return (
    <div class="detail">
      <header>
        <div class="line">
          <h2>{familyOf(version)}</h2>
          <a class="button push" href={turnLink(version.runId, version.turnId)}>
            Latest use
          </a>
        </div>
        <p class="dim">
          {joinFacts(
            `${formatTime(version.firstAt)} to ${formatTime(version.lastAt)}`,
            plural(version.runs, 'run'),
            plural(version.turns, 'turn'),
          )}
        </p>
        <Choice look="tabs" label="What to show" options={tabs} value={tab} onChange={(next) => move({ tab: next })} />
      </header>
      <Pane label="Version" shows={tab}>
        <Loaded of={current}>
          {({ text }) =>
            tab === 'text' ? (
              <Text text={text} />
            ) : (
              <Loaded of={before}>{(old) => <Diff before={old.text} after={text} />}</Loaded>
            )
          }
        </Loaded>
      </Pane>
    </div>
  );
}

export function SystemPromptsView(): VNode {
  const address = currentAddress.use();
  const part = chosen(PARTS, address.of);
  const now = useNow(60_000);
  const versions = usePages<PromptVersion>(withQuery('/prompts', { of: part }), now);
  const show = (of: PromptPart): void => move({ of, version: undefined });
  useKeys({ o: ['prompts or tools', () => show(cycled(PARTS, part, 1))] });
  const items = versions.data?.items ?? [];
  const selected = items.find((version) => keyOf(version) === address.version) ?? items[0];
  const earlierOf = (version: PromptVersion): PromptVersion[] =>
    items.slice(items.indexOf(version) + 1).filter((each) => familyOf(each) === familyOf(version));

  return (
    <div class="columns">
      <div class="column versions">
        <header>
          <Choice label="Which versions" options={PARTS} value={part} onChange={show} />
        </header>
        <Loaded of={versions}>
          {() => (
            <List
              label="Versions"
              items={items}
              rowHeight={52}
              keyOf={keyOf}
              selected={selected && keyOf(selected)}
              onEnd={versions.more}
              onSelect={(version) => move({ version: keyOf(version) })}
            >
              {(version) => {
                const number = earlierOf(version).length + 1;
                return (
                  <>
                    <div class="line">
                      <span class="clip name">{familyOf(version)}</span>
                      <span class="figure">v{number}</span>
                    </div>
                    <div class="line second">
                      <span class="clip">{joinFacts(formatTime(version.firstAt), plural(version.runs, 'run'))}</span>
                      {number > 1 && now - version.firstAt < NEW_MS && <Tag tone="accent">new</Tag>}
                    </div>
                  </>
                );
              }}
            </List>
          )}
        </Loaded>
      </div>
      {selected && <Version part={part} version={selected} earlier={earlierOf(selected)[0]} />}
      {versions.data && !selected && (
        <Empty
          title="None in the last 30 days"
          why="Only runs launched with `herdlens` show them: transcripts leave them out."
        />
      )}
    </div>
  );
}
