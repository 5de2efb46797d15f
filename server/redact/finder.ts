export interface Span {
  start: number;
  end: number;
  /** Lower-case letters, digits and `_`. It becomes a part of the placeholder. */
  rule: string;
}

export type Finder = (text: string) => Span[];

/** The set is read on every call, so a secret that is added later is found from then on. */
export function literalFinder(secrets: ReadonlySet<string>): Finder {
  return (text) => {
    const spans: Span[] = [];
    for (const secret of secrets) {
      if (secret === '' || secret.length > text.length) continue;
      for (let start = text.indexOf(secret); start !== -1; start = text.indexOf(secret, start + secret.length)) {
        spans.push({ start, end: start + secret.length, rule: 'known_secret' });
      }
    }
    return spans;
  };
}
