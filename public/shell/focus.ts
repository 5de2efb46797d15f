function columns(): HTMLElement[] {
  return [...document.querySelectorAll<HTMLElement>('[data-column]')].filter((column) => column.offsetWidth > 0);
}

/** The last list in which a row is chosen is where the reader's attention is. */
function likeliest(): HTMLElement | undefined {
  const lists = columns().filter((column) => column.role === 'listbox');
  const chosen = lists.findLast((list) => list.querySelector('[aria-selected=true]') && !list.closest('.projects'));
  return chosen ?? lists.at(-1);
}

export function stepAcross(by: 1 | -1): void {
  const all = columns();
  const current = all.find((column) => column.contains(document.activeElement)) ?? likeliest();
  (current && (all[all.indexOf(current) + by] ?? current))?.focus();
}

/** Moves within the pane that has the focus, or else hands the key to a list. */
export function stepAlong(key: 'j' | 'k'): void {
  const pane = document.activeElement?.closest('.pane');
  if (pane) {
    pane.scrollBy(0, key === 'j' ? 80 : -80);
    return;
  }
  const list = likeliest();
  list?.focus();
  list?.dispatchEvent(new KeyboardEvent('keydown', { key }));
}
