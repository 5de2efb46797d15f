/** About 5,000 tokens. */
const PAGE_CHARACTERS = 20_000;
const LONGEST_TEXT = 2000;

function toJson(value: unknown): string {
  return JSON.stringify(value, (_key, each) =>
    typeof each === 'string' && each.length > LONGEST_TEXT
      ? `${each.slice(0, LONGEST_TEXT)}… (${each.length} characters)`
      : each,
  );
}

export interface Paged {
  /** All that is not in the list. */
  head: object;
  name: string;
  items: readonly unknown[];
}

export function paged<Name extends string, Document extends Record<Name, readonly unknown[]>>(
  name: Name,
  document: Document,
): Paged {
  const { [name]: items, ...head } = document;
  return { head, name, items };
}

/** The document as JSON, with as much of its list from `offset` on as fits a page. */
export function pageOf({ head, name, items }: Paged, offset: number): string {
  let end = Math.min(offset, items.length);
  for (let size = toJson(head).length; end < items.length; end++) {
    size += toJson(items[end]).length + 1;
    if (size > PAGE_CHARACTERS && end > offset) break;
  }
  return toJson({
    ...head,
    [name]: items.slice(offset, end),
    total: items.length,
    nextOffset: end < items.length ? end : null,
  });
}
