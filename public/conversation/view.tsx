// A run as it happened: each question, the agent's steps and reply, and what came of it.
import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { formatAddress } from '#server/model/api/address.ts';
import type { PromptDetail, PromptReply } from '#server/model/api/conversation.ts';
import type { RunDetail } from '#server/model/api/runs.ts';
import { formatTime, plural } from '#server/model/format.ts';
import { promptName } from '#server/model/prompt.ts';
import { currentAddress, link } from '../lib/address.ts';
import { useKeys } from '../lib/keys.ts';
import { useGrowingList, useResource } from '../lib/resource.ts';
import { onContentChange, useKeptScroll, useRemembered } from '../lib/tab-memory.ts';
import { classes } from '../lib/words.ts';
import { RunCommands } from '../sessions/commands.tsx';
import {
  callLink,
  conversationPlace,
  type Hit,
  RUN_START,
  readHit,
  useFollowUntilScrolled,
} from '../sessions/place.ts';
import { settledCount } from '../sessions/turns.tsx';
import { showToast } from '../ui/copy.tsx';
import { Pane } from '../ui/parts.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { Doubts, Outcome } from './facts.tsx';
import { Replies } from './replies.tsx';

const PROMPTS_AROUND = 5;
const PROMPTS_A_PAGE = 10;
/** A prompt's last files are found as the next one arrives. Those before it no longer change. */
const UNSETTLED_PROMPTS = 2;
const INTERCEPTS = {
  edited: 'You edited a request before it was sent.',
  rejected: 'You rejected the next request, and it was not sent.',
};

function Prompt({ run, n, hit }: { run: RunDetail; n: number; hit: Hit | undefined }): VNode {
  const path = `/runs/${run.id}/prompts/${n}`;
  const version = run.prompts.slice(-UNSETTLED_PROMPTS).includes(n) ? run.revision : null;
  const detail = useResource<PromptDetail>(path, `${version} ${run.undone.includes(n)}`);
  const replies = useGrowingList<PromptReply>(`${path}/replies`, version, settledCount);
  return (
    <article class="prompt" aria-label={promptName(n)} data-prompt={n}>
      <Loaded of={detail}>
        {(prompt) => (
          <>
            <header class="line second">
              <a href={link({ ...RUN_START, prompt: String(n) })}>
                <b>{promptName(n)}</b>
              </a>
              {formatTime(prompt.at)}
              {prompt.turnId !== null && (
                <a class="push" href={callLink(prompt.turnId)}>
                  {plural(prompt.turns, 'model call')}
                </a>
              )}
            </header>
            <div class={classes('typed', hit?.half === 'input' && hit.turnId === prompt.turnId && 'hit')}>
              <Text text={prompt.text} prose lines={12} />
            </div>
            <Loaded of={replies}>
              {(all) => (
                <Replies replies={all} isRunning={prompt.outcome === 'running'} revision={run.revision} hit={hit} />
              )}
            </Loaded>
            {prompt.outcome === 'running' && (
              <p class="line note">
                <i class="dot live" /> Still running
              </p>
            )}
            <Doubts prompt={prompt} />
            {prompt.intercepts.map(({ seq, action }) => (
              <p key={seq} class="note">
                {INTERCEPTS[action]}{' '}
                <a href={formatAddress({ view: 'timeline', run: run.id, seq: String(seq) })}>Show it in the timeline</a>
              </p>
            ))}
            <Outcome runId={run.id} prompt={prompt} />
          </>
        )}
      </Loaded>
    </article>
  );
}

/** Scrolls to the prompt before or after the top of the pane, or asks for more of them. */
function stepPrompt(pane: HTMLElement | null, by: 1 | -1): void {
  if (!pane) return;
  const offsetOf = (stop: Element): number => stop.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  const stops = [...pane.querySelectorAll<HTMLElement>('.prompt, .more-prompts')];
  const next = by > 0 ? stops.find((stop) => offsetOf(stop) > 20) : stops.findLast((stop) => offsetOf(stop) < -20);
  if (!next) showToast(`There is no ${by > 0 ? 'later' : 'earlier'} prompt.`);
  else if (next.matches('button')) next.click();
  else next.scrollIntoView();
}

/** The prompts that are drawn, by their numbers. With no `to`, new ones are drawn as they come. */
interface Range {
  from: number;
  to?: number;
}

function Prompts({ run, place }: { run: RunDetail; place: string }): VNode {
  const address = currentAddress.use();
  const pane = useRef<HTMLElement>(null);
  const follows = useFollowUntilScrolled(pane);
  const newest = run.prompts.at(-1) ?? 0;
  const start = run.prompts.find((n) => String(n) === address.prompt) ?? newest;
  const upTo = (n: number): number | undefined => (n < newest ? n : undefined);
  const [range, setRange] = useRemembered<Range>(place, {
    from: start - PROMPTS_AROUND,
    to: upTo(start + PROMPTS_AROUND),
  });
  const { from, to = newest } = range;
  // A kept scroll position is counted from the first prompt that was drawn.
  useLayoutEffect(() => setRange(range), []);
  useKeptScroll(pane, place, ['.hit mark.found', '.hit', `[data-prompt="${start}"]`]);
  useLayoutEffect(() => {
    const box = pane.current;
    if (!follows || !box) return;
    if (range.to !== undefined) setRange({ from: newest - PROMPTS_AROUND });
    return onContentChange(box, () => box.scrollTo(0, box.scrollHeight));
  }, [follows]);
  useKeys({ p: ['prompt', () => stepPrompt(pane.current, 1)], P: ['prompt', () => stepPrompt(pane.current, -1)] });

  const [earlier, later] = [run.prompts.filter((n) => n < from), run.prompts.filter((n) => n > to)];
  const more = (left: number[], which: string, next: Range): VNode | false =>
    left.length > 0 && (
      <button type="button" class="more-prompts" onClick={() => setRange(next)}>
        {plural(left.length, `${which} prompt`)}
      </button>
    );
  return (
    <Pane label="Conversation" box={pane}>
      <div class="conversation">
        {more(earlier, 'earlier', { ...range, from: from - PROMPTS_A_PAGE })}
        {run.prompts
          .filter((n) => n >= from && n <= to)
          .map((n) => (
            <Prompt key={n} run={run} n={n} hit={readHit(address.hit)} />
          ))}
        {more(later, 'later', { from, to: upTo(to + PROMPTS_A_PAGE) }) || (!run.live && <RunCommands run={run} />)}
      </div>
    </Pane>
  );
}

export function Conversation({ run }: { run: RunDetail }): VNode {
  const place = conversationPlace(currentAddress.use());
  if (run.prompts.length > 0) return <Prompts key={place} run={run} place={place} />;
  const why = run.turns > 0 ? `Its ${plural(run.turns, 'model call')} can be read under Model calls.` : undefined;
  return <Empty title={run.live ? 'No prompt yet' : 'This run has no prompt'} why={why} />;
}
