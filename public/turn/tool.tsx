// A tool call and its result, as one card for each real tool that the call ran.
import { Fragment, type VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { TurnDetail, TurnFiles } from '#server/model/api/turns.ts';
import { type ToolCallBlock, type ToolResultBlock, textOf } from '#server/model/conversation.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { formatBytes, formatDuration, oneLine } from '#server/model/format.ts';
import { asObject, asString, formatValue } from '#server/model/json.ts';
import { type BareResult, hasWritten, type ToolCall, type ToolStep } from '#server/model/tool.ts';
import { useResource } from '../lib/resource.ts';
import { classes, subjectOf } from '../lib/words.ts';
import { Patch } from '../ui/diff.tsx';
import { Tag } from '../ui/parts.tsx';
import { Output, Text } from '../ui/text.tsx';
import { editLines, writtenText } from './edits.ts';
import { patchLines } from './files.tsx';

/** What is known of the calls and results among some blocks. */
export type KnownCalls = Pick<TurnDetail, 'calls' | 'results' | 'steps' | 'isAwaited'>;

/** Only inline raster images are shown. An SVG can hold scripts, and loading a URL would tell its host. */
const PICTURE = /^data:image\/(png|jpeg|gif|webp);base64,/;

/** A longer summary may be cut off there. */
const HEADING_CHARACTERS = 60;

export function Picture({ url }: { url: string }): VNode {
  if (PICTURE.test(url)) return <img src={url} alt="Sent in the conversation" />;
  return <p class="note">An image that is not shown: {oneLine(url, 120)}</p>;
}

/** A path that does not fit is cut at its start. */
function Subject({ step }: { step: ToolStep }): VNode {
  const [whole, end] = [step.summary, subjectOf(step)];
  return (
    <code class="clip subject" title={whole}>
      <span class="clip dim">{whole.slice(0, whole.length - end.length)}</span>
      <span class="clip">{end}</span>
    </code>
  );
}

export function ResultTag({ status, exitCode }: Omit<BareResult, 'output'>): VNode | null {
  if (status === 'unknown') return null;
  if (status === 'declined') return <Tag>declined by you</Tag>;
  return <Tag tone={status === 'ok' ? 'ok' : 'high'}>{exitCode ? `exit ${exitCode}` : status}</Tag>;
}

/** Only a snapshot can tell what a write replaced. `turnId` is that of a call that has been answered. */
function Written({ text, path, turnId }: { text: string; path: string; turnId: number | undefined }): VNode {
  const { data } = useResource<TurnFiles>(turnId === undefined ? null : `/turns/${turnId}/files`);
  const change = data?.changes
    .filter((each) => `/${path}`.endsWith(`/${each.path}`))
    .sort((left, right) => right.path.length - left.path.length)[0];
  const patch = data?.patch
    ?.split(/^(?=diff --git )/m)
    .find((each) => each.startsWith(`diff --git a/${change?.path} b/`));
  if (change && patch) return <Patch lines={patchLines(patch).slice(1)} />;
  return (
    <>
      <p class="note">The whole file, as it was to be written:</p>
      <Text text={text} lines={14} />
    </>
  );
}

function Arguments({ step, call }: { step: ToolStep; call: ToolCall | undefined }): VNode | null {
  const { input, command, summary, kind, paths } = step;
  const lines = useMemo(() => (paths.length > 0 ? editLines(input) : undefined), [input]);
  if (lines) return <Patch lines={lines} />;
  const [path, written] = [paths[0], writtenText(input)];
  if (path && written !== undefined)
    return <Written text={written} path={path} turnId={call && hasWritten(call) ? call.turnId : undefined} />;
  const isInHeading = (value: unknown): boolean =>
    value === summary && (kind === 'read' || summary.length < HEADING_CHARACTERS);
  const script = command ?? asString(input);
  if (script !== undefined) return isInHeading(script) ? null : <Text text={script} lines={14} />;
  const rest = Object.entries(asObject(input)).filter(([, value]) => !isInHeading(value));
  if (rest.length === 0) return null;
  return (
    <dl class="arguments">
      {rest.map(([name, value]) => (
        <Fragment key={name}>
          <dt class="dim">{name}</dt>
          <dd>
            <Text text={formatValue(value)} lines={14} />
          </dd>
        </Fragment>
      ))}
    </dl>
  );
}

interface CardProps {
  step: ToolStep;
  call: ToolCall | undefined;
  /** Shows the result alone, for a call that an earlier turn made. */
  isResult?: boolean;
  note?: string;
  pictures: string[];
}

function Card({ step, call, isResult, note, pictures }: CardProps): VNode {
  const { name, result } = step;
  return (
    <div class={classes('tool', result?.status === 'failed' && 'failed')}>
      <header>
        <b>{isResult ? `${name} result` : name}</b>
        <Subject step={step} />
        {note && <span class="dim">{note}</span>}
        {result && <ResultTag {...result} />}
      </header>
      {!isResult && <Arguments step={step} call={call} />}
      {(result?.output || pictures.length > 0) && (
        <div class="result">
          {result?.output && <Output text={result.output} />}
          {pictures.map((url, index) => (
            <Picture key={index} url={url} />
          ))}
        </div>
      )}
    </div>
  );
}

export function noResult(isAwaited: boolean): string {
  return isAwaited ? 'no result yet' : 'no result recorded';
}

function noteOn(step: ToolStep, call: ToolCall | undefined, isLast: boolean, isAwaited: boolean): string | undefined {
  if (!call) return undefined;
  if (!call.result) return noResult(isAwaited);
  if (!step.result) return 'not run';
  // The time and the size are those of the whole call.
  return isLast ? joinFacts(formatDuration(Math.max(0, call.result.at - call.at)), formatBytes(call.result.bytes)) : '';
}

/** For a block whose call the store has no row on, such as a side call's. */
function plainStep(block: ToolCallBlock | ToolResultBlock): ToolStep {
  const step = { kind: 'other' as const, summary: '', paths: [], command: null };
  if (block.type === 'tool-call') return { ...step, name: block.name, input: block.input, result: null };
  const status = block.isError ? 'failed' : 'unknown';
  return { ...step, name: 'Tool', input: null, result: { status, exitCode: null, output: textOf(block.content) } };
}

export function ToolView({ block, known }: { block: ToolCallBlock | ToolResultBlock; known: KnownCalls }): VNode {
  const isResult = block.type === 'tool-result';
  const id = isResult ? block.callId : block.id;
  const call = known.calls.find(({ callId }) => callId === id);
  const result = isResult ? block : known.results.find(({ callId }) => callId === id);
  const pictures = result?.content.flatMap((part) => (part.type === 'image' ? part.url : [])) ?? [];
  const steps = (Object.hasOwn(known.steps, id) && known.steps[id]) || [plainStep(block)];
  return (
    <>
      {steps.map((step, index) => {
        const isLast = index === steps.length - 1;
        // In a request's history, the result has a message of its own.
        const shown = result ? step : { ...step, result: null };
        const note = noteOn(step, call, isLast, known.isAwaited);
        return (
          <Card
            key={index}
            step={shown}
            call={call}
            isResult={isResult}
            note={note}
            pictures={isLast ? pictures : []}
          />
        );
      })}
    </>
  );
}
