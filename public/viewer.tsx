// The single file that `herdlens export -o` writes: the dashboard's timeline, over answers saved in the page.
import { render } from 'preact';
import type { SavedRun } from '#server/model/api/runs.ts';
import { HerdlensError } from '#server/model/error.ts';
import { formatTime } from '#server/model/format.ts';
import { source } from './lib/source.ts';
import { runTitle } from './lib/words.ts';
import { Frame } from './shell/frame.tsx';
import { Timeline } from './timeline/timeline.tsx';
import { Tag } from './ui/parts.tsx';
import { RunHeading } from './ui/run.tsx';

const { run, cutAt, answers }: SavedRun = JSON.parse(document.querySelector('#saved')?.textContent ?? '');

document.title = `${runTitle(run)} · herdlens`;
source.set(async (path) => {
  const answer = answers[path.replace(/\?.*/, '')];
  if (answer) return answer;
  throw new HerdlensError('no-such-content', 'This part is not in the saved file.');
});

render(
  <Frame
    bar={
      <>
        <RunHeading run={run} />
        {cutAt !== null && <Tag tone="warn">saved while it ran, {formatTime(cutAt)}</Tag>}
        <span class="push" />
      </>
    }
  >
    <Timeline run={run} isSaved />
  </Frame>,
  document.body,
);
