/** The first hex digits of a text's SHA-256. Loading `crypto` takes 4 ms, and most commands never come here. */
export function shortHash(text: string, digits: number): string {
  return process.getBuiltinModule('node:crypto').createHash('sha256').update(text).digest('hex').slice(0, digits);
}
