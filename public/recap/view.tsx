// What the agents did while the user was away.
import type { VNode } from 'preact';
import { formatAddress } from '#server/model/api/address.ts';
import type { RecapPage } from '#server/model/api/conversation.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { formatTime, oneLine, plural } from '#server/model/format.ts';
import { promptLine, promptName, type UserPrompt } from '#server/model/prompt.ts';
import { headlineOf, type RecapRun, stateOf, warningsOf, whereOf } from '#server/model/recap.ts';
import { Doubts, Outcome } from '../conversation/facts.tsx';
import { currentAddress, move } from '../lib/address.ts';
import { write } from '../lib/hub-state.ts';
import { useKeys } from '../lib/keys.ts';
import { useResource } from '../lib/resource.ts';
import { withQuery } from '../lib/source.ts';
import { Markdown } from '../ui/markdown.tsx';
import { Choice, chosen, cycled, Pane, Tag } from '../ui/parts.tsx';
import { Empty, Loaded, Sentence } from '../ui/states.tsx';

const PERIODS = { unread: 'Unread', '24h': '24 h', '7d': '7 d' };

function promptLink(run: string, n?: number): string {
  return formatAddress({ view: 'sessions', run, prompt: n?.toString() });
}

/** Names what is on the page, so that a prompt that has come since stays unread. */
function markRead(at: number, shown: RecapRun[]): void {
  const runs = shown.map(({ runId, prompts }) => ({
    runId,
    prompts: prompts.slice(-1).map(({ n, outcome }) => ({ n, outcome })),
  }));
  void write('/recap/read', { method: 'POST', body: JSON.stringify({ at, runs }) });
}

function Prompt({ runId, prompt }: { runId: string; prompt: UserPrompt }): VNode {
  const { n, text, at, reply, outcome } = prompt;
  return (
    <article class="prompt" aria-label={promptName(n)}>
      <a class="typed line" href={promptLink(runId, n)} title={oneLine(text, 1000)}>
        <span class="dim">{promptName(n)}</span>
        <span class="clip">{promptLine(text)}</span>
        {outcome === 'running' && <Tag tone="accent">still running</Tag>}
        <small class="dim">{formatTime(at)}</small>
      </a>
      {reply && (
        <div class="replies">
          <Markdown text={reply} />
        </div>
      )}
      <Doubts prompt={prompt} />
      <Outcome runId={runId} prompt={prompt} />
    </article>
  );
}

function Run({ run, at, isUnread }: { run: RecapPage['runs'][number]; at: number; isUnread: boolean }): VNode {
  const { runId, name, prompts, earlierPrompts } = run;
  return (
    <section class="card" aria-label={name}>
      <header class="line">
        <h2>{name}</h2>
        {run.needsLook && <Tag tone="high">needs a look</Tag>}
        <span class="clip dim">{joinFacts(run.agent, whereOf(run), stateOf(run, at))}</span>
        {isUnread && prompts[0]?.outcome !== 'running' && (
          <button type="button" onClick={() => markRead(at, [run])}>
            Mark read
          </button>
        )}
      </header>
      {warningsOf(run).map((warning) => (
        <p key={warning} class="callout warn">
          <Sentence text={warning} />
        </p>
      ))}
      {earlierPrompts > 0 && (
        <a href={promptLink(runId, Number(prompts[0]?.n) - earlierPrompts)}>
          {plural(earlierPrompts, 'earlier prompt')}
        </a>
      )}
      {prompts.map((prompt) => (
        <Prompt key={prompt.n} runId={runId} prompt={prompt} />
      ))}
    </section>
  );
}

export function RecapView(): VNode {
  const period = chosen(PERIODS, currentAddress.use().since);
  const isUnread = period === 'unread';
  const recap = useResource<RecapPage>(withQuery('/recap', { since: isUnread ? undefined : period }));
  const shown = recap.data?.runs.length ? recap.data : undefined;
  const markAll = (): void => shown && markRead(shown.at, shown.runs);
  useKeys({
    d: ['period', () => move({ since: cycled(PERIODS, period, 1) })],
    X: ['mark all read', () => isUnread && markAll()],
  });
  const none = isUnread ? (
    <Empty title="Nothing new" why="Every prompt has been read." />
  ) : (
    <Empty title="No prompt in this time" />
  );
  return (
    <>
      <div class="toolbar">
        <Choice label="Which prompts" options={PERIODS} value={period} onChange={(since) => move({ since })} />
        <span class="clip dim">{shown && headlineOf(shown)}</span>
        {shown && isUnread && (
          <button type="button" onClick={markAll}>
            Mark all read
          </button>
        )}
      </div>
      <Pane label="Recap" place={`recap ${period}`}>
        <Loaded of={recap}>
          {({ at, runs }) => (
            <div class="recap">
              {runs.length === 0 && none}
              {runs.map((run) => (
                <Run key={run.runId} run={run} at={at} isUnread={isUnread} />
              ))}
            </div>
          )}
        </Loaded>
      </Pane>
    </>
  );
}
