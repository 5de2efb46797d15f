export const VIEWS = ['overview', 'sessions', 'timeline', 'system-prompts', 'intercept', 'waste', 'recap'] as const;

export type View = (typeof VIEWS)[number];

/** Saved links still have these. */
const FORMER_NAMES = new Map<string | undefined, View>([['prompts', 'system-prompts']]);

const FIELDS = [
  'project',
  'show',
  'agent',
  'q',
  'hidden',
  'run',
  'part',
  'prompt',
  'hit',
  'mark',
  'follow',
  'lane',
  'turn',
  'tab',
  'seq',
  'hide',
  'beside',
  'of',
  'version',
  'by',
  'days',
  'since',
  'held',
] as const;

/** Where the reader is in the dashboard. It is the fragment of the page's URL, so a saved file has one too. */
export type Address = { view: View } & Partial<Record<(typeof FIELDS)[number], string>>;

export function formatAddress(address: Address): string {
  const query = new URLSearchParams();
  for (const field of FIELDS) if (address[field]) query.set(field, address[field]);
  return `#/${address.view}${query.size > 0 ? `?${query}` : ''}`;
}

/** Never fails: an unknown fragment gives the overview. */
export function parseAddress(fragment: string): Address {
  const [, name, search] = /^#\/([^?]*)\??(.*)$/s.exec(fragment) ?? [];
  const query = new URLSearchParams(search);
  const address: Address = { view: VIEWS.find((view) => view === (FORMER_NAMES.get(name) ?? name)) ?? 'overview' };
  for (const field of FIELDS) {
    const value = query.get(field);
    if (value) address[field] = value;
  }
  return address;
}
