// The checkpoint that a step belongs to, and the commands that go on from it.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { RunCheckpoints, Step, StepCheckpoint } from '#server/model/api/timeline.ts';
import { plural, shellQuote } from '#server/model/format.ts';
import { promptName } from '#server/model/prompt.ts';
import { seek } from '../lib/keys.ts';
import { ShellCommand } from '../ui/copy.tsx';
import { Sentence } from '../ui/states.tsx';

/** A fork from the end of a run needs a prompt, or it has nothing to ask the model. */
const USUAL_PROMPT = 'Go on.';

/** By the seq of the row that stands for each: the prompt that arrived there, or else its own event. */
export function checkpointsByRow({ checkpoints, takesPrompt }: RunCheckpoints): Map<number, StepCheckpoint> {
  const usable = checkpoints.filter(({ isEnd }) => !isEnd || takesPrompt);
  return new Map(usable.map((checkpoint) => [checkpoint.promptSeq ?? checkpoint.seq, checkpoint]));
}

/** It goes by place in time, since a snapshot is written, and so numbered, after steps that it came before. */
function checkpointOf(steps: Step[], step: Step, of: RunCheckpoints): StepCheckpoint | undefined {
  const byRow = checkpointsByRow(of);
  // A checkpoint from before the step's prompt would answer another prompt again.
  const row = seek(steps, steps.indexOf(step) + 1, -1, ({ seq, kind }) => byRow.has(seq) || kind === 'prompt');
  return row && byRow.get(row.seq);
}

function placeOf({ turn, prompt, promptSeq, isEnd }: StepCheckpoint): string {
  if (isEnd) return 'at the end of the run';
  if (prompt !== null && promptSeq !== null) return `where ${promptName(prompt)} arrived`;
  return turn === 0 ? 'at the start' : `after ${plural(turn, 'turn')}`;
}

interface FieldProps {
  label: string;
  placeholder: string;
  value: string;
  onInput(value: string): void;
}

function Field({ label, onInput, ...rest }: FieldProps): VNode {
  return (
    <label>
      {label}
      <input type="text" spellcheck={false} onInput={({ currentTarget }) => onInput(currentTarget.value)} {...rest} />
    </label>
  );
}

interface BarProps {
  runId: string;
  steps: Step[];
  step: Step;
  of: RunCheckpoints;
}

/** Each command is whole as it stands, whatever has been typed. */
export function CheckpointBar({ runId, steps, step, of }: BarProps): VNode {
  const [model, setModel] = useState('');
  const [prompt, setPrompt] = useState('');
  const checkpoint = checkpointOf(steps, step, of);
  if (!checkpoint) {
    const why = of.unavailable
      ? `No checkpoints. ${of.unavailable}`
      : 'No checkpoint at or before this step, within its prompt.';
    return (
      <footer class="checkpoint">
        <p class="dim">
          <Sentence text={why} />
        </p>
      </footer>
    );
  }
  const usualPrompt = checkpoint.isEnd ? USUAL_PROMPT : '';
  const flags = { '--from': String(checkpoint.seq), '--model': model.trim(), '--prompt': prompt.trim() || usualPrompt };
  const fork = shellQuote('herdlens', 'fork', runId, ...Object.entries(flags).flatMap((flag) => (flag[1] ? flag : [])));
  return (
    <footer class="checkpoint">
      <div class="line">
        <b>Checkpoint {checkpoint.seq}</b>
        <span class="dim clip">{placeOf(checkpoint)}</span>
        <span class="push" />
        <Field label="Model" placeholder="the same" value={model} onInput={setModel} />
        <Field label="New prompt" placeholder={usualPrompt || 'none'} value={prompt} onInput={setPrompt} />
      </div>
      <ShellCommand label="Fork" command={fork} />
      <ShellCommand label="Replay" command={shellQuote('herdlens', 'replay', runId)} />
    </footer>
  );
}
