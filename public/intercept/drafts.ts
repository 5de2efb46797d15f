// What the user has typed into held requests. A draft outlives its view, and its request: only the user ends it.
// Drafts stay in memory, because a held request is not redacted.
import type { HeldRequest } from '#server/model/api/intercept.ts';
import { asObject, type JsonObject, parseJson } from '#server/model/json.ts';
import { sharedState } from '../lib/shared-state.ts';
import { withoutTools } from './fields.ts';

export type WholeRequest = HeldRequest & { body: string };

export interface Edit {
  body: JsonObject;
  /** The paths of the tools that are switched off. */
  off: string[];
  /** The JSON as it is being typed. `body` follows it whenever it is valid. */
  typed?: string;
}

export interface Draft {
  runId: string;
  request: WholeRequest;
  edit: Edit;
}

export const drafts = sharedState<Draft[]>([]);

export function editOf(text: string): Edit {
  return { body: asObject(parseJson(text)), off: [] };
}

export function textOf({ body, off }: Edit, indent: number): string {
  const sent = withoutTools(body, ({ path }) => off.includes(path.join()));
  return JSON.stringify(sent, null, indent);
}

function othersThan(runId: string, id: number): Draft[] {
  return drafts.get().filter((each) => each.runId !== runId || each.request.id !== id);
}

export function saveDraft(draft: Draft): void {
  drafts.set([...othersThan(draft.runId, draft.request.id), draft]);
}

export function discardDraft(runId: string, id: number): void {
  drafts.set(othersThan(runId, id));
}

addEventListener('beforeunload', (event) => {
  if (drafts.get().some(({ request, edit }) => textOf(edit, 0) !== textOf(editOf(request.body), 0)))
    event.preventDefault();
});
