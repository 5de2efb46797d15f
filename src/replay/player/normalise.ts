const MONTH =
  '(?:(?:Jan|Febr?)(?:uary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Oct(?:ober)?|(?:Sept?|Nov|Dec)(?:ember)?)';
const WEEKDAY = '(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? ';
const CLOCK = '\\d\\d?:\\d\\d(?::\\d\\d(?:[.,]\\d+)?)?';

/** What differs between two runs that did the same thing, by the name that stands in for it. The first to fit wins. */
const VOLATILE: [name: string, pattern: RegExp][] = [
  ['tmp', /(?:\/private)?(?:\/var\/folders\/[\w+-]+\/[\w+-]+\/T|\/tmp)\/[\w.-]+/g],
  ['tmp', /(?<=\/)tmp\.[A-Za-z0-9]{8,}\b/g],
  ['id', /\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/gi],
  // Claude Code files a task's output under the project's path, written with dashes.
  ['tmp', /(?<=\/)-[\w-]+(?=\/‹id›\/)/g],
  ['date', new RegExp(`\\b\\d{4}-\\d\\d-\\d\\d(?:[T ]${CLOCK}(?:Z| ?[+-]\\d\\d:?\\d\\d)?)?`, 'g')],
  ['date', new RegExp(`\\b(?:${WEEKDAY})?(?:${MONTH} +\\d\\d?(?:,? \\d{4})?|\\d\\d? ${MONTH} \\d{4})\\b`, 'g')],
  ['date', /\b1[6-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?\b/g],
  ['time', new RegExp(`(?<![\\w:.])${CLOCK}(?: [AP]M)?(?: [A-Z]{3,4} \\d{4})?(?![\\w:])`, 'g')],
  ['id', /\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,64}\b/g],
  ['id', /\b(?:msg|req|resp|call|toolu|run|chatcmpl)[_-](?=[a-zA-Z]*\d)\w{8,64}\b/g],
  // OpenCode names a subagent's session in its result.
  ['id', /\bses_\w{26}\b/g],
  ['id', /(?<=\b(?:chunk_id|session_id|Chunk ID|session ID|with ID|pid)"?[:=]? ?"?)[\w-]+/g],
  ['id', /(?<=cc_version=)[\w.]+|(?<=\bcch=)\w+/g],
  ['port', /(?<=\b(?:127\.0\.0\.1|localhost):)\d{5}\b/g],
  ['duration', /(?<=\b(?:duration_ms|wall_time_seconds)["> ]?:? ?)\d[\d.e-]*/g],
  ['duration', /(?<=(?:\(|\b(?:in|took|after|[Tt]ime:?|Duration:?) +))\d+(?:\.\d+)? ?(?:[mµn]?s|seconds?)\b/g],
  // A path that was written with `~` comes back from the agent in full.
  ['home', /(?<![\w/.])(?:~|\$HOME|\$\{HOME\}|\/root|\/(?:home|Users)\/[\w.-]+)(?=\/)/g],
  // A scratch copy is always a repository.
  ['git', /(?<=\ba git repo(?:sitory)?: )(?:yes|no|true|false)\b/gi],
  ['secret', /<secret:[\w:-]+>/g],
];

export function normalise(text: string): string {
  return VOLATILE.reduce((rest, [name, pattern]) => rest.replace(pattern, `‹${name}›`), text);
}

/** One short commit id in thirty has no letter, and alone cannot be told from a number. Both texts are normalised. */
export function differInIdsOnly(before: string, after: string): boolean {
  const [was = [], is = []] = [before, after].map((text) => text.split(/(‹id›|\b[0-9a-f]{7,12}\b)/));
  return was.length === is.length && was.every((part, at) => part === is[at] || [part, is[at]].includes('‹id›'));
}
