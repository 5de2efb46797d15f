import type { ComponentChildren, VNode } from 'preact';
import { sharedState } from '../lib/shared-state.ts';

export const toast = sharedState<string | null>(null);

const TOAST_MS = 2500;
let fading: number | undefined;

export function showToast(text: string): void {
  toast.set(text);
  clearTimeout(fading);
  fading = setTimeout(() => toast.set(null), TOAST_MS);
}

export function copy(text: string): void {
  navigator.clipboard.writeText(text).then(
    () => showToast('Copied'),
    () => showToast('The browser would not copy it. Select the text instead.'),
  );
}

export function CopyButton({ text, what }: { text: string; what: string }): VNode {
  return (
    <button type="button" aria-label={`Copy ${what}`} onClick={() => copy(text)}>
      Copy
    </button>
  );
}

interface CommandProps {
  label: string;
  command: string;
  /** What comes of running it. */
  does?: string;
  /** Controls that change it. */
  children?: ComponentChildren;
}

export function ShellCommand({ label, command, does, children }: CommandProps): VNode {
  return (
    <div class="command">
      <span>{label}</span>
      <code title={command}>{command}</code>
      {children}
      <CopyButton text={command} what={`the ${label.toLowerCase()} command`} />
      {does && <small>{does}</small>}
    </div>
  );
}
