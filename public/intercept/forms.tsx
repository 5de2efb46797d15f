import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { plural } from '#server/model/format.ts';
import { asString } from '#server/model/json.ts';
import type { Edit } from './drafts.ts';
import { type TextField, textFields, toolFields, withValue } from './fields.ts';

interface FormProps {
  edit: Edit;
  onChange(edit: Edit): void;
}

const NEWEST_TEXTS = 8;

function isSystem({ speaker }: TextField): boolean {
  return speaker === 'system' || speaker === 'developer';
}

/** The newest come first, since those are the ones to change. */
export function Texts({ edit, onChange, system }: FormProps & { system: boolean }): VNode {
  const [count, setCount] = useState(NEWEST_TEXTS);
  const all = textFields(edit.body).filter((field) => isSystem(field) === system);
  const fields = system ? all : all.reverse().slice(0, count);
  return (
    <div class="stack">
      {fields.length === 0 && <p class="note">This request carries none. On a WebSocket, only what is new is sent.</p>}
      {fields.map(({ path, speaker, text }) => (
        <label key={path.join()} class="field">
          <span>
            <b>{speaker}</b> <code class="dim">{path.join('.')}</code>
          </span>
          <textarea
            value={text}
            spellcheck={false}
            onInput={({ currentTarget }) =>
              onChange({ ...edit, body: withValue(edit.body, path, currentTarget.value) })
            }
          />
        </label>
      ))}
      {all.length > fields.length && (
        <button type="button" onClick={() => setCount(count * 4)}>
          {plural(all.length - fields.length, 'older part')}
        </button>
      )}
    </div>
  );
}

export function Tools({ edit, onChange }: FormProps): VNode {
  const tools = toolFields(edit.body);
  if (tools.length === 0) return <p class="note">This request offers no tools.</p>;
  return (
    <div class="switches">
      {tools.map(({ path, name }) => {
        const key = path.join();
        const isOn = !edit.off.includes(key);
        const off = isOn ? [...edit.off, key] : edit.off.filter((each) => each !== key);
        return (
          <label key={key} class="line">
            <input type="checkbox" checked={isOn} onChange={() => onChange({ ...edit, off })} />
            <span class="clip">{name}</span>
          </label>
        );
      })}
    </div>
  );
}

export function Model({ edit, onChange }: FormProps): VNode {
  return (
    <label class="line">
      <span class="dim">Model</span>
      <input
        type="text"
        value={asString(edit.body.model) ?? ''}
        spellcheck={false}
        onInput={({ currentTarget }) => onChange({ ...edit, body: { ...edit.body, model: currentTarget.value } })}
      />
    </label>
  );
}
