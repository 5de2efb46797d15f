import { asObject } from '#server/model/json.ts';
import { type Call, type Identity, laneOf, type WireFacts } from '../wire-facts.ts';

const SESSION = 'x-grok-session-id';
const GROUP = 'x-grok-conv-group-id';
const REQUEST = 'x-grok-req-id';
const MODEL = 'x-grok-model-override';
const TURN_INDEX = 'x-grok-turn-idx';
const UUID_NAMESPACE_OID = Buffer.from('6ba7b8129dad11d180b400c04fd430c8', 'hex');
const SIDE_CALL = /^xai-([a-z]+(?:-[a-z]+)*?)(?:-[0-9a-f]{8}|-\d|$)/;
const PURPOSES = new Map([
  ['turn-summary', 'summary'],
  ['title-refresh', 'title'],
  ['compact', 'compaction'],
  ['promptsuggest', 'suggestion'],
]);

/** No header names a parent, but the group's id is a version 5 UUID of the root session's. Its last field will do. */
function isRootOf(group: string, session: string): boolean {
  // Not imported, since every launch loads this file.
  const { createHash } = process.getBuiltinModule('node:crypto');
  const hash = createHash('sha1').update(UUID_NAMESPACE_OID).update(`xai:grok-build:conversation-group:${session}`);
  return group.endsWith(hash.digest('hex').slice(20, 32));
}

function purposeOf({ header, body }: Call): string | undefined {
  const choice = asObject(body.tool_choice);
  if ((choice.name ?? asObject(choice.function).name) === 'session_title') return 'title';
  const kind = SIDE_CALL.exec(header(REQUEST) ?? '')?.[1];
  if (kind) return PURPOSES.get(kind) ?? kind;
  return header(TURN_INDEX) === undefined ? 'auxiliary' : undefined;
}

function identify(call: Call): Identity | undefined {
  const group = call.header(GROUP);
  const session = call.header(SESSION);
  if (group === undefined && session === undefined) return undefined;
  // A subagent cannot spawn another, so this tool marks the main lane even if Grok changes how it makes group ids.
  const canSpawn = call.prompt.tools.some((tool) => tool.name === 'spawn_subagent');
  const subagent = session && group && !canSpawn && !isRootOf(group, session) ? session : null;
  return {
    sessionId: subagent || !session ? null : session,
    lane: laneOf(subagent, undefined, purposeOf(call)),
    // Both logins send the same headers. Only the base URL that was called tells them apart.
    login: null,
  };
}

export const wire: WireFacts = {
  identify,
  conversation: (header) => [header(SESSION)],
  laneHeaders: [SESSION, GROUP, REQUEST, TURN_INDEX],
  // This header outranks the body's model.
  headersFor: (body, headers) =>
    headers.map(([name, value]) => [name, name.toLowerCase() === MODEL ? String(body.model) : value]),
  windowHeader: 'x-grok-context-window',
};
