import { formatAge } from '../../server/model/format.ts';

export function folderName(path: string): string {
  return path.split('/').findLast(Boolean) ?? path;
}

export function ago(at: number, now: number): string {
  const age = formatAge(now - at);
  return age === 'now' ? 'just now' : `${age} ago`;
}

export function runTitle({ title, id }: { title: string | null; id: string }): string {
  return title ?? id;
}

/** A share as a CSS length. */
export function percent(share: number): string {
  return `${Math.max(0, Math.min(1, share)) * 100}%`;
}

/** Class names, leaving out those that do not apply. */
export function classes(...names: (string | false | null | undefined)[]): string {
  return names.filter(Boolean).join(' ');
}
