import { structuredPatch } from 'diff';
import type { VNode } from 'preact';
import { useContext, useMemo, useState } from 'preact/hooks';
import { plural } from '#server/model/format.ts';
import { changedWords } from './changed-words.ts';
import { marked, Sought } from './text.tsx';

const FIRST_LINES = 600;
const TIMEOUT_MS = 400;
const FILE_OPENING = /^(diff --git a\/.* b\/|\*\*\* )/;
const LINE_KINDS: [opening: RegExp, kind: string][] = [
  [/^(diff --git |\*\*\* )/, 'file'],
  [/^@@/, 'hunk'],
  [/^\+/, 'added'],
  [/^-/, 'removed'],
];

/** The lines of a unified diff. Texts too unlike to compare in time come out as one removed and one added. */
export function diffLines(before: string, after: string): string[] {
  const ended = (text: string): string => text && `${text.replace(/\n$/, '')}\n`;
  const patch = structuredPatch('', '', ended(before), ended(after), '', '', { context: 3, timeout: TIMEOUT_MS });
  if (patch) return patch.hunks.flatMap(({ newStart, lines }) => [`@@ line ${newStart}`, ...lines]);
  return [...before.split('\n').map((line) => `-${line}`), ...after.split('\n').map((line) => `+${line}`)];
}

export function Patch({ lines }: { lines: string[] }): VNode {
  const sought = useContext(Sought);
  const [asked, setCount] = useState(FIRST_LINES);
  const found = lines.findIndex((line) => sought.some((pattern) => pattern.test(line)));
  const count = Math.max(asked, found + 1);
  // A search's match may span several words, so its marks take their place.
  const words = useMemo(() => changedWords(found < 0 ? lines.slice(0, count) : []), [lines, count, found]);
  return (
    <div class="patch">
      {lines.slice(0, count).map((line, index) => (
        <div key={index} class={LINE_KINDS.find(([opening]) => opening.test(line))?.[1]}>
          {words.get(index)?.map(({ text, isChanged }, at) => (
            <span key={at} class={isChanged ? 'changed' : undefined}>
              {marked(text, sought)}
            </span>
          )) ?? marked(line.replace(FILE_OPENING, '') || ' ', sought)}
        </div>
      ))}
      {lines.length > count && (
        <button type="button" class="more" onClick={() => setCount(count * 4)}>
          {plural(lines.length - count, 'more line')}
        </button>
      )}
    </div>
  );
}

export function Diff({ before, after }: { before: string; after: string }): VNode {
  const lines = useMemo(() => diffLines(before, after), [before, after]);
  return lines.length > 0 ? <Patch lines={lines} /> : <p class="note">The two read the same.</p>;
}
