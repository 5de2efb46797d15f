import type { ComponentChildren, VNode } from 'preact';
import { type Resource, reloadCount } from '../lib/resource.ts';

/** Our own sentences, in which backticks mark a command. */
export function Sentence({ text }: { text: string }): VNode {
  return <>{text.split('`').map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}</>;
}

export function Empty({ title, why }: { title: string; why?: string }): VNode {
  return (
    <div class="state">
      <strong>{title}</strong>
      {why && (
        <p>
          <Sentence text={why} />
        </p>
      )}
    </div>
  );
}

interface LoadedProps<Data> {
  of: Resource<Data>;
  children(data: Data): ComponentChildren;
}

export function Loaded<Data>({ of: { data, error }, children }: LoadedProps<Data>): VNode {
  if (data !== undefined) return <>{children(data)}</>;
  if (error === undefined)
    return (
      <div class="loading" role="status" aria-label="Loading">
        <i />
        <i />
        <i />
      </div>
    );
  return (
    <div class="state" role="alert">
      <strong class="high">This could not be loaded</strong>
      <p>
        <Sentence text={error} />
      </p>
      <button type="button" onClick={() => reloadCount.set(reloadCount.get() + 1)}>
        Try again
      </button>
    </div>
  );
}
