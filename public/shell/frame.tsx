import type { ComponentChildren, TargetedPointerEvent, VNode } from 'preact';
import { useErrorBoundary, useLayoutEffect, useRef } from 'preact/hooks';
import { messageOf } from '#server/model/error.ts';
import { currentAddress, link } from '../lib/address.ts';
import { type Bindings, boundKeys, useKeys } from '../lib/keys.ts';
import { copy, toast } from '../ui/copy.tsx';
import { Empty } from '../ui/states.tsx';
import { stepAcross, stepAlong } from './focus.ts';

const KEY_NAMES: Record<string, string> = {
  ' ': 'space',
  ArrowLeft: '←',
  ArrowRight: '→',
  ArrowDown: '↓',
  ArrowUp: '↑',
};
const THEME = 'herdlens-theme';

function applyTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME) ?? '';
}

/** A choice that agrees with the system's is forgotten, so that the page follows the system again. */
function switchTheme(): void {
  const other = matchMedia('(prefers-color-scheme: dark)').matches ? 'light' : 'dark';
  if (localStorage.getItem(THEME) === other) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, other);
  applyTheme();
}

/** Orders the hints: help first, then navigation, then the view's own keys, then those that every view has. */
function rankOf(key: string): number {
  if (key === '?') return -1;
  if (/^([\djkhl/]$|Arrow)/.test(key)) return 0;
  return 'gGyT'.includes(key) ? 2 : 1;
}

function Keys({ withArrows }: { withArrows?: boolean }): ComponentChildren {
  const bound = boundKeys.use().map(({ current }) => current);
  const bindings: Bindings = Object.assign({}, ...bound.reverse());
  const keys = Object.keys(bindings)
    .filter((key) => withArrows || !key.startsWith('Arrow'))
    .sort((left, right) => rankOf(left) - rankOf(right));
  return [...Map.groupBy(keys, (key) => bindings[key]?.[0])].map(([words, same]) => (
    <span key={words}>
      <span>
        {same.map((key) => (
          <kbd key={key}>{KEY_NAMES[key] ?? key}</kbd>
        ))}
      </span>
      {words}
    </span>
  ));
}

/** A press on the backdrop reaches the dialog as one on its own padding does. */
function closeIfOutside({ currentTarget, clientX, clientY }: TargetedPointerEvent<HTMLDialogElement>): void {
  const { left, right, top, bottom } = currentTarget.getBoundingClientRect();
  if (clientX < left || clientX > right || clientY < top || clientY > bottom) currentTarget.close();
}

/** Recorded data of a shape that nobody foresaw must not blank the page. */
function ErrorBoundary({ children }: { children: ComponentChildren }): ComponentChildren {
  const [error, reset] = useErrorBoundary();
  useLayoutEffect(reset, [currentAddress.use()]);
  return error ? <Empty title="This could not be shown" why={messageOf(error)} /> : children;
}

/** What surrounds every view, in the dashboard and in a saved file. */
export function Frame({ bar, children }: { bar: ComponentChildren; children: ComponentChildren }): VNode {
  const help = useRef<HTMLDialogElement>(null);
  const toastText = toast.use();
  useLayoutEffect(applyTheme, []);
  useKeys({
    j: ['move', () => stepAlong('j')],
    k: ['move', () => stepAlong('k')],
    g: ['ends', () => stepAlong('g')],
    G: ['ends', () => stepAlong('G')],
    h: ['column', () => stepAcross(-1)],
    l: ['column', () => stepAcross(1)],
    ArrowLeft: ['column', () => stepAcross(-1)],
    ArrowRight: ['column', () => stepAcross(1)],
    y: ['copy link', () => copy(new URL(link({}), location.href).href)],
    T: ['theme', switchTheme],
    '?': ['keys', () => help.current?.showModal()],
  });
  return (
    <>
      <header class="bar">
        <span class="brand">
          <i />
          herdlens
        </span>
        {bar}
        <button type="button" class="quiet" aria-label="Switch between light and dark" onClick={switchTheme}>
          ◐
        </button>
        <button type="button" class="quiet" aria-label="Show the keys" onClick={() => help.current?.showModal()}>
          ?
        </button>
      </header>
      <main>
        <ErrorBoundary>{children}</ErrorBoundary>
      </main>
      <footer class="hints">
        <Keys />
      </footer>
      <dialog ref={help} aria-label="Keys" onPointerDown={closeIfOutside}>
        <div class="line">
          <h2>Keys in this view</h2>
          <button type="button" class="push" onClick={() => help.current?.close()}>
            Close
          </button>
        </div>
        <div class="keys">
          <Keys withArrows />
        </div>
        <p class="note">
          A capital goes back. <kbd>g</kbd> and <kbd>G</kbd> go to the ends of a list. <kbd>Esc</kbd> leaves a field,
          and closes this.
        </p>
      </dialog>
      <output class="toast" hidden={toastText === null}>
        {toastText}
      </output>
    </>
  );
}
