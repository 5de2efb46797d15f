const SCROLL_STEP = 80;
const FAR = 1e6;
const STEPS = { j: 1, k: -1, G: FAR, g: -FAR };

function columns(): HTMLElement[] {
  return [...document.querySelectorAll<HTMLElement>('[data-column]')].filter((column) => column.offsetWidth > 0);
}

/** The last list that has a selected row. The rows that are selected by default don't count. */
function activeList(): HTMLElement | undefined {
  const lists = columns().filter((column) => column.role === 'listbox');
  const chosen = lists.findLast((list) => list.querySelector('[aria-selected=true]:not(.projects *)'));
  return chosen ?? lists.at(-1);
}

export function stepAcross(by: 1 | -1): void {
  const all = columns();
  const current = all.find((column) => column.contains(document.activeElement)) ?? activeList();
  (current && (all[all.indexOf(current) + by] ?? current))?.focus();
}

/** Moves within the pane that has the focus, else in a list, else among the page's links. */
export function stepAlong(key: keyof typeof STEPS): void {
  const by = STEPS[key];
  const pane = document.activeElement?.closest('.pane');
  const list = activeList();
  if (pane) pane.scrollBy(0, by * SCROLL_STEP);
  else if (list) {
    list.focus();
    list.dispatchEvent(new KeyboardEvent('keydown', { key }));
  } else {
    const links = [...document.querySelectorAll<HTMLElement>('main a[href]')];
    const next = links.indexOf(document.activeElement as HTMLElement) + by;
    links[Math.max(0, Math.min(links.length - 1, next))]?.focus();
  }
}
