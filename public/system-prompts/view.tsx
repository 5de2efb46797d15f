import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { PromptPart, PromptVersion } from '#server/model/api/prompts.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { formatTime, plural } from '#server/model/format.ts';
import { currentAddress, move, turnLink } from '../lib/address.ts';
import { useNow } from '../lib/clock.tsx';
import { useKeys } from '../lib/keys.ts';
import { projectNamer } from '../lib/project-names.ts';
import { type Resource, usePages, useResource } from '../lib/resource.ts';
import { withQuery } from '../lib/source.ts';
import { Diff } from '../ui/diff.tsx';
import { List } from '../ui/list.tsx';
import { Choice, chosen, cycled, Pane, Tag } from '../ui/parts.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';

interface VersionProps {
  part: PromptPart;
  version: PromptVersion;
  projectName: string;
}

const PARTS: Record<PromptPart, string> = { system: 'System prompts', tools: 'Tool sets' };
const PERIODS = { 30: '30 d', 365: '1 y' } as Record<string, string>;
const TABS = { changes: 'Changes', text: 'Text' };
const NEW_MS = 24 * 3_600_000;

function familyOf({ agent, lane, model }: PromptVersion): string {
  return joinFacts(agent, lane !== 'main' && lane, model);
}

function keyOf({ firstTurnId }: PromptVersion): string {
  return String(firstTurnId);
}

/** Links that an earlier release made name a version by its family and hash. */
function isNamed(version: PromptVersion, name: string | undefined): boolean {
  return name === keyOf(version) || name === `${familyOf(version)} ${version.hash}`;
}

function useText(part: PromptPart, turnId: number | undefined): Resource<{ text: string }> {
  return useResource(turnId === undefined ? null : withQuery(`/prompts/${turnId}`, { of: part }), null);
}

function jumpToHunk(by: 1 | -1): void {
  const edge = document.querySelector('.pane')?.getBoundingClientRect().top ?? 0;
  const hunks = [...document.querySelectorAll('.hunk')].filter(
    (hunk) => (hunk.getBoundingClientRect().top - edge) * by > 2,
  );
  hunks.at(by > 0 ? 0 : -1)?.scrollIntoView();
}

function Version({ part, version, projectName }: VersionProps): VNode {
  const { previous } = version;
  const tabs = previous ? TABS : { text: TABS.text };
  const tab = chosen<keyof typeof TABS>(tabs, currentAddress.use().tab);
  const current = useText(part, version.firstTurnId);
  const before = useText(part, tab === 'changes' ? previous?.firstTurnId : undefined);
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
          <Tag>v{version.number}</Tag>
          <a class="button push" href={turnLink(version.runId, version.turnId)}>
            Latest use
          </a>
        </div>
        <p class="dim">
          {joinFacts(
            projectName,
            `${formatTime(version.firstAt)} to ${formatTime(version.lastAt)}`,
            plural(version.runs, 'run'),
            plural(version.turns, 'turn'),
            previous && previous.model !== version.model && `compared with ${previous.model}`,
          )}
        </p>
        <Choice look="tabs" label="What to show" options={tabs} value={tab} onChange={(next) => move({ tab: next })} />
      </header>
      <Pane label="Version" shows={`${keyOf(version)} ${tab}`}>
        <Loaded of={current}>
          {({ text }) =>
            tab === 'text' ? (
              <Text text={text || '(none)'} />
            ) : (
              <Loaded of={before}>{(old) => <Diff before={old.text} after={text} />}</Loaded>
            )
          }
        </Loaded>
      </Pane>
    </div>
  );
}

function VersionRow({ version, projectName }: Omit<VersionProps, 'part'>): VNode {
  const { number, previous, firstAt, runs, hash } = version;
  const now = useNow(60_000);
  return (
    <>
      <div class="line">
        <span class="clip name">{familyOf(version)}</span>
        <span class="figure">v{number}</span>
      </div>
      <div class="line second">
        <span class="clip">{joinFacts(projectName, formatTime(firstAt), plural(runs, 'run'))}</span>
        {hash === '' && <Tag>none</Tag>}
        {previous && now - firstAt < NEW_MS && <Tag tone="accent">new</Tag>}
      </div>
    </>
  );
}

export function SystemPromptsView(): VNode {
  const address = currentAddress.use();
  const part = chosen(PARTS, address.of);
  const days = chosen(PERIODS, address.days);
  const versions = usePages<PromptVersion>(withQuery('/prompts', { of: part, days }));
  const show = (of: PromptPart): void => move({ of, version: undefined });
  useKeys({ o: ['prompts or tools', () => show(cycled(PARTS, part, 1))] });
  const items = versions.data?.items ?? [];
  const nameOf = projectNamer(items.map(({ project }) => project));
  // A version that arrives on top must not take the place of the one being read.
  const shown = useRef<string | undefined>(undefined);
  const first = address.version === undefined ? items[0] : undefined;
  const selected = items.find((version) => isNamed(version, address.version ?? shown.current)) ?? first;
  shown.current = selected && keyOf(selected);

  return (
    <div class="columns">
      <div class="column versions">
        <header>
          <Choice label="Which versions" options={PARTS} value={part} onChange={show} />
          <span class="push" />
          <Choice label="Period" options={PERIODS} value={days} onChange={(next) => move({ days: next })} />
        </header>
        <Loaded of={versions}>
          {() => (
            <List
              label="Versions"
              items={items}
              rowHeight={52}
              keyOf={keyOf}
              selected={shown.current}
              onEnd={versions.more}
              onSelect={(version) => move({ version: keyOf(version) })}
            >
              {(version) => <VersionRow version={version} projectName={nameOf(version.project)} />}
            </List>
          )}
        </Loaded>
      </div>
      {selected && <Version part={part} version={selected} projectName={nameOf(selected.project)} />}
      {items.length > 0 && !selected && (
        <Empty
          title="That version is not in this list"
          why="It is older than the period, or its run has been removed."
        />
      )}
      {versions.data && items.length === 0 && (
        <Empty
          title={`None in the last ${days} days`}
          why="Only runs launched with `herdlens` show them: transcripts leave them out."
        />
      )}
    </div>
  );
}
