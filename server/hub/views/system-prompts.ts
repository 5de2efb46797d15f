// How each agent's system prompt and tools changed over time.
import { createHash } from 'node:crypto';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { groupBy } from '#server/insights/sums.ts';
import type { PromptPart, PromptVersion } from '#server/model/api/prompts.ts';
import type { Turn } from '#server/model/turn.ts';
import { readPrompt } from '#server/store/content.ts';
import { type PromptStretch, promptStretches } from '#server/store/prompts.ts';
import { getRun, runRevisions } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';
import { getTurn } from '#server/store/turns.ts';
import { promptText } from './turns.ts';

export type VersionFinder = (part: PromptPart, since: number) => Promise<PromptVersion[]>;

/** `wording` is equal for stretches whose comparable text is. */
type Worded = PromptStretch & { wording: string };

const REMEMBERED_WORDINGS = 20_000;
/** A shorter id or path is likely to be in the text by chance. */
const SHORTEST_REPLACED = 6;

/** With placeholders for the session and its folder, which differ between runs although nobody changed anything. */
export function comparableText(store: Store, turn: Turn, part: PromptPart): string {
  const prompt = readPrompt(store, turn);
  const cwd = getRun(store, turn.runId)?.cwd ?? '';
  const details = [
    [turn.sessionId, '{{SESSION}}'],
    [turn.lane.id, '{{SESSION}}'],
    [cwd, '{{CWD}}'],
    // Agents name a folder of their own after the path.
    [encodeURIComponent(cwd), '{{CWD_SLUG}}'],
    [cwd.replace(/[^a-z\d]/gi, '-'), '{{CWD_SLUG}}'],
  ] as const;
  return details.reduce(
    (text, [detail, name]) => (detail && detail.length >= SHORTEST_REPLACED ? text.replaceAll(detail, name) : text),
    prompt ? promptText(prompt, part) : '',
  );
}

/** The versions of one agent's lane in one project, from its stretches in order of time. */
function versionsIn(stretches: Worded[]): PromptVersion[] {
  const versions: { version: PromptVersion; wording: string; runIds: Set<string> }[] = [];
  let latest: (typeof versions)[number] | undefined;
  for (const { wording, ...stretch } of stretches) {
    const { model, runId, turnId, lastAt, turns } = stretch;
    const current = versions.findLast(({ version }) => version.model === model);
    if (current?.wording === wording) {
      const { version, runIds } = current;
      Object.assign(version, { turns: version.turns + turns, runs: runIds.add(runId).size });
      if (lastAt >= version.lastAt) Object.assign(version, { lastAt, turnId, runId });
      latest = current;
      continue;
    }
    const before = (current ?? (latest?.wording === wording ? undefined : latest))?.version;
    const previous = before ? { firstTurnId: before.firstTurnId, model: before.model } : null;
    const version = { ...stretch, runs: 1, number: (current?.version.number ?? 0) + 1, previous };
    latest = { version, wording, runIds: new Set([runId]) };
    versions.push(latest);
  }
  return versions.map(({ version }) => version);
}

/** Main lanes come first, and then the newest change. */
function compareVersions(left: PromptVersion, right: PromptVersion): number {
  return Number(left.lane !== 'main') - Number(right.lane !== 'main') || right.firstAt - left.firstAt;
}

/** Oldest first. Finding a run's stretches reads all its turns, so they are kept until it changes. */
function stretchReader(store: Store, part: PromptPart): (since: number) => Promise<PromptStretch[]> {
  let known = new Map<string, PromptStretch[]>();
  return async (since) => {
    const read: typeof known = new Map();
    for (const { id, revision, startedAt, lastActiveAt } of runRevisions(store)) {
      if (lastActiveAt < since) continue;
      const key = `${id} ${revision} ${Math.max(since, startedAt)}`;
      if (!known.has(key)) await yieldTurn();
      read.set(key, known.get(key) ?? promptStretches(store, id, part, since));
    }
    known = read;
    return [...read.values()]
      .flat()
      .sort((left, right) => left.firstAt - right.firstAt || left.firstTurnId - right.firstTurnId);
  };
}

/** Telling two wordings apart reads a whole request, so each stored hash is read once. */
export function versionFinder(store: Store): VersionFinder {
  const known = new Map<string, string>();
  const stretchesOf = { system: stretchReader(store, 'system'), tools: stretchReader(store, 'tools') };

  async function wordingOf({ hash, firstTurnId }: PromptStretch, part: PromptPart): Promise<string> {
    const kept = hash && known.get(hash);
    if (kept !== undefined) return kept;
    await yieldTurn();
    const turn = getTurn(store, firstTurnId);
    const text = turn ? comparableText(store, turn, part) : '';
    const wording = createHash('sha256').update(text).digest('base64');
    if (known.size >= REMEMBERED_WORDINGS) known.clear();
    if (text) known.set(hash, wording);
    return wording;
  }

  return async (part, since) => {
    const worded: Worded[] = [];
    for (const stretch of await stretchesOf[part](since))
      worded.push({ ...stretch, wording: await wordingOf(stretch, part) });
    const lanes = groupBy(worded, ({ agent, project, lane }) => JSON.stringify([agent, project, lane]));
    return [...lanes.values()]
      .filter((stretches) => stretches.some(({ hash }) => hash !== ''))
      .flatMap(versionsIn)
      .sort(compareVersions);
  };
}
