import type { VNode } from 'preact';
import type { TurnFiles } from '#server/model/api/turns.ts';
import type { Turn } from '#server/model/turn.ts';
import { useResource } from '../lib/resource.ts';
import { Patch } from '../ui/diff.tsx';
import { Tag } from '../ui/parts.tsx';
import { Empty, Loaded } from '../ui/states.tsx';

const TONES = { added: 'ok', deleted: 'high', modified: undefined, renamed: undefined };
const FILE_PREAMBLE = /^(diff --git .*\n)(?:(?!@@|diff --git ).*\n)*/gm;

/** Without git's lines on modes and hashes. */
export function patchLines(patch: string): string[] {
  return patch.replace(FILE_PREAMBLE, '$1').trimEnd().split('\n');
}

/** `command` prints a diff that is not shown. */
export function Changes({ changes, patch, unavailable, command }: TurnFiles & { command: string }): VNode {
  if (unavailable) return <Empty title="Changes are not known" why={unavailable} />;
  if (changes.length === 0) return <Empty title="No file changed" />;
  return (
    <div class="stack">
      <table>
        <tbody>
          {changes.map(({ path, status, insertions, deletions }) => (
            <tr key={path}>
              <td>
                <Tag tone={TONES[status]}>{status}</Tag>
              </td>
              <td class="wide">
                <code>{path}</code>
              </td>
              <td class="figure">
                {insertions === null ? (
                  'binary'
                ) : (
                  <>
                    <span class="ok">+{insertions}</span> <span class="high">−{deletions}</span>
                  </>
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {patch === null ? (
        <Empty title="No diff here" why={`\`${command}\` prints it, for as long as the snapshots are kept.`} />
      ) : (
        <div class="tool">
          <Patch lines={patchLines(patch)} />
        </div>
      )}
    </div>
  );
}

export function FilesTab({ turn, revision }: { turn: Turn; revision: number }): VNode {
  const command = `herdlens diff ${turn.runId} --patch`;
  return (
    <Loaded of={useResource<TurnFiles>(`/turns/${turn.id}/files`, revision)}>
      {(files) => <Changes {...files} command={command} />}
    </Loaded>
  );
}
