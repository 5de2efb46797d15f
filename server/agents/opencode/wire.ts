import { textOf } from '#server/model/conversation.ts';
import { type Call, type HeaderLookup, type Identity, laneOf, type WireFacts } from '../wire-facts.ts';

/** Best first. Earlier releases send only the later ones, which other programs send too. */
const SESSION_HEADERS = ['x-opencode-session-id', 'x-opencode-session', 'x-session-affinity'];
const PARENT = 'x-parent-session-id';
const PURPOSES: [instructions: RegExp, purpose: string][] = [
  [/^.{0,60}title generator/, 'title'],
  [/^.{0,60}summariz/, 'compaction'],
];

function sessionIn(header: HeaderLookup): string | undefined {
  return SESSION_HEADERS.map(header).find((id) => id?.startsWith('ses_'));
}

/** No header marks a side call. It has no tools, but an agent of the user's own may have none either. */
function purposeOf({ prompt: { tools, system, messages } }: Call): string | undefined {
  if (tools.length > 0) return undefined;
  const instructions = textOf(system);
  // A replay asks without the history, where OpenAI's APIs have the instructions.
  if (!instructions && messages.length === 0) return 'auxiliary';
  return PURPOSES.find(([opening]) => opening.test(instructions))?.[1];
}

function identify(call: Call): Identity | undefined {
  const session = sessionIn(call.header);
  if (!session) return undefined;
  // A subagent's parent may be a subagent too, so it is not taken for the session.
  const subagent = call.header(PARENT) === undefined ? null : session;
  const login = call.header('chatgpt-account-id') === undefined ? null : 'subscription';
  return { sessionId: subagent ? null : session, lane: laneOf(subagent, undefined, purposeOf(call)), login };
}

export const wire: WireFacts = {
  identify,
  conversation: (header) => [sessionIn(header)],
  laneHeaders: [...SESSION_HEADERS, PARENT],
};
