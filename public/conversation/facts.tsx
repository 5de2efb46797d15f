// What came of a prompt, as the conversation and the recap both tell it.
import type { VNode } from 'preact';
import type { OfferedCommand, PromptCommands } from '#server/model/api/conversation.ts';
import type { TurnFiles } from '#server/model/api/turns.ts';
import { oneLine } from '#server/model/format.ts';
import { formatFiles, promptName, takenBackWord, type UserPrompt } from '#server/model/prompt.ts';
import { useResource } from '../lib/resource.ts';
import { Changes } from '../turn/files.tsx';
import { ShellCommand } from '../ui/copy.tsx';
import { Money, Tag } from '../ui/parts.tsx';
import { Loaded, Sentence } from '../ui/states.tsx';
import { Fold } from '../ui/text.tsx';

interface PromptProps {
  runId: string;
  prompt: UserPrompt;
}

function TestRun({ command, passed }: NonNullable<UserPrompt['tests']>): VNode {
  const [mark, tone] = passed === null ? ['?', undefined] : passed ? ['✓', 'ok'] : ['✗', 'high'];
  return <Tag tone={tone}>{`${mark} ${oneLine(command, 40)}`}</Tag>;
}

function PromptDiff({ runId, prompt: { n, files } }: PromptProps): VNode {
  const diff = useResource<TurnFiles>(`/runs/${runId}/prompts/${n}/files`, JSON.stringify(files));
  return (
    <Loaded of={diff}>
      {(data) => <Changes {...data} command={`herdlens diff ${runId} ${promptName(n)} --patch`} />}
    </Loaded>
  );
}

function Offer({ label, does, offer }: { label: string; does: string; offer: OfferedCommand }): VNode {
  if ('command' in offer) return <ShellCommand label={label} command={offer.command} does={does} />;
  return (
    <p class="note">
      <b>No {label.toLowerCase()}.</b> <Sentence text={offer.unavailable} />
    </p>
  );
}

function Commands({ runId, prompt: { n } }: PromptProps): VNode {
  return (
    <Loaded of={useResource<PromptCommands>(`/runs/${runId}/prompts/${n}/commands`)}>
      {({ undo, fork }) => (
        <div class="commands">
          <Offer label="Undo" offer={undo} does="Takes back its changes, after showing them." />
          <Offer
            label="Fork"
            offer={fork}
            does="Asks it again in a copy of the project. Add --model for another model."
          />
        </div>
      )}
    </Loaded>
  );
}

/** Why a prompt has no answer, or why its answer is in doubt. */
export function Doubts({ prompt: { outcome, error, unverified } }: { prompt: UserPrompt }): VNode {
  return (
    <>
      {outcome === 'interrupted' && <p class="warn">Interrupted.</p>}
      {outcome === 'error' && <p class="callout high">Stopped by an error{error ? `: ${oneLine(error, 400)}` : '.'}</p>}
      {unverified && (
        <p class="callout warn">
          <b>Unverified.</b> <Sentence text={unverified} />
        </p>
      )}
    </>
  );
}

export function Outcome({ runId, prompt }: PromptProps): VNode {
  const { n, files, tests, filesCaveat, hasUnseenCommands, outcome } = prompt;
  const paths = files.map(({ path, shared }) => (shared ? `${path} (shared)` : path));
  const takenBack = takenBackWord(prompt);
  const summary = (
    <>
      <b>{outcome === 'running' && files.length === 0 ? 'no change seen yet' : formatFiles(prompt)}</b>
      {takenBack && <Tag>{takenBack}</Tag>}
      <span class="clip" title={paths.join('\n')}>
        {paths.join(', ')}
      </span>
      {tests && <TestRun {...tests} />}
      <Money of={prompt} />
    </>
  );
  const isPartial = hasUnseenCommands && files.length > 0 && outcome !== 'running';
  return (
    <footer class="outcome">
      {files.length > 0 ? (
        <Fold name={`files ${runId} ${n}`} summary={summary}>
          {() => <PromptDiff runId={runId} prompt={prompt} />}
        </Fold>
      ) : (
        <div class="line">{summary}</div>
      )}
      {filesCaveat && <p class="warn">{filesCaveat}</p>}
      {isPartial && <p class="note">No snapshot saw some of its commands, so other files may have changed.</p>}
      {outcome !== 'running' && (
        <Fold name={`commands ${runId} ${n}`} summary="Undo or fork">
          {() => <Commands runId={runId} prompt={prompt} />}
        </Fold>
      )}
    </footer>
  );
}
