import { asArray, asObject, asString } from '#server/model/json.ts';
import { diffLines } from '../ui/diff.tsx';

const PATCH = /\*\*\* Begin Patch.*\*\*\* End Patch/s;

function patchIn(source: string): string[] | undefined {
  const lines = PATCH.exec(source)?.[0].split('\n').slice(1, -1);
  return lines?.length ? lines : undefined;
}

/** The arguments of a tool that edits files, as the lines of a diff. Undefined if they have no known form. */
export function editLines(input: unknown): string[] | undefined {
  const fields = asObject(input);
  const patch = patchIn(asString(input) ?? asString(fields.input) ?? asString(fields.patch) ?? '');
  if (patch) return patch;
  const lines = [fields, ...asArray(fields.edits).map(asObject)].flatMap((edit) => {
    const after = asString(edit.new_string) ?? asString(edit.new_source);
    // The lines are counted within the excerpt, which says nothing of where they are in the file.
    return after === undefined
      ? []
      : diffLines(asString(edit.old_string) ?? '', after).map((line) => line.replace(/^@@.*/, '@@'));
  });
  return lines.length > 0 ? lines.slice(1) : undefined;
}

/** The new content, for a tool that writes a whole file. Its arguments do not say what was there before. */
export function writtenText(input: unknown): string | undefined {
  return asString(asObject(input).content);
}
