import type { ComponentChild, ComponentChildren, RefObject, RenderableProps, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { formatSpend, type Spend } from '#server/model/cost.ts';
import { formatPercent } from '#server/model/format.ts';
import { bandOf } from '#server/model/sparkline.ts';
import { useKeptScroll } from '../lib/tab-memory.ts';
import { classes, percent } from '../lib/words.ts';

export const CONFIDENCE: Record<Spend['confidence'], string> = {
  exact: 'exact: at the listed price',
  estimated: 'estimated: not every price is listed',
  partial: 'a lower bound: some turns have no price',
  unknown: 'unknown: no usage or no price',
};

export function Money({ of }: { of: Spend }): VNode {
  return (
    <span class="figure" title={CONFIDENCE[of.confidence]}>
      {formatSpend(of)}
    </span>
  );
}

export function Meter({ share, tone = bandOf(share) }: { share: number; tone?: string }): VNode {
  return (
    <span class={`meter ${tone}`}>
      <i style={{ width: percent(share) }} />
    </span>
  );
}

export function ContextMeter({ share, isLive }: { share: number | null; isLive: boolean }): VNode | null {
  if (share === null) return null;
  return (
    <span class="fullness" title="Share of the context window">
      <Meter share={share} tone={isLive ? undefined : 'c6'} />
      {formatPercent(share)}
    </span>
  );
}

export function Tag({ tone, children }: { tone?: string; children: ComponentChildren }): VNode {
  return <span class={classes('tag', tone)}>{children}</span>;
}

export function Stat({ label, note, children }: RenderableProps<{ label: string; note?: string | false }>): VNode {
  return (
    <div class="stat">
      <span>{label}</span>
      <b>{children}</b>
      {note && <small>{note}</small>}
    </div>
  );
}

export function Card({ title, aside, children }: RenderableProps<{ title: string; aside?: ComponentChild }>): VNode {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h3>{title}</h3>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** The words for each value. */
type Options<Value extends string> = Partial<Record<Value, string>>;

interface ChoiceProps<Value extends string> {
  label: string;
  options: Options<Value>;
  value: Value;
  onChange(value: Value): void;
  look?: 'segments' | 'tabs';
}

export function Choice<Value extends string>(props: ChoiceProps<Value>): VNode {
  const { label, options, value, onChange, look = 'segments' } = props;
  return (
    <fieldset class={look} aria-label={label}>
      {(Object.keys(options) as Value[]).map((option) => (
        <button type="button" key={option} aria-pressed={option === value} onClick={() => onChange(option)}>
          {options[option]}
        </button>
      ))}
    </fieldset>
  );
}

/** The option that a URL names, or else the first. */
export function chosen<Value extends string>(options: Options<Value>, named: string | undefined): Value {
  const values = Object.keys(options);
  return (values.find((value) => value === named) ?? values[0]) as Value;
}

/** The option some places on from this one, going round. */
export function cycled<Value extends string>(options: Options<Value>, value: Value, by: number): Value {
  const values = Object.keys(options);
  return values.at((values.indexOf(value) + by) % values.length) as Value;
}

interface PaneProps {
  label: string;
  /** When this changes, it starts again from the top. */
  shows?: string;
  /** In place of `shows`: names its content wholly, so that a reader who comes back finds it scrolled as they left it. */
  place?: string;
  /** For an owner that scrolls it. */
  box?: RefObject<HTMLElement | null>;
  children: ComponentChildren;
}

/** A scrolling column that the keyboard can enter. */
export function Pane({ label, shows, place, box, children }: PaneProps): VNode {
  const own = useRef<HTMLElement>(null);
  const pane = box ?? own;
  useLayoutEffect(() => void pane.current?.scrollTo(0, 0), [shows]);
  useKeptScroll(pane, place, ['mark.found']);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a region must take the focus to be scrolled by key
    <section ref={pane} class="pane" aria-label={label} tabIndex={0} data-column>
      {children}
    </section>
  );
}
