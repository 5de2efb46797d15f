import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { type EndedHold, faultOfEdit, type HeldRequest } from '#server/model/api/intercept.ts';
import { Countdown } from '../lib/clock.tsx';
import { write } from '../lib/hub-state.ts';
import { useKeys } from '../lib/keys.ts';
import { Diff } from '../ui/diff.tsx';
import { Choice, cycled, Pane, Tag } from '../ui/parts.tsx';
import { discardDraft, type Edit, editOf, saveDraft, textOf, type WholeRequest } from './drafts.ts';
import { Model, Texts, Tools } from './forms.tsx';
import { Carried, outcomeSentence } from './outcome.tsx';

interface EditorProps {
  runId: string;
  request: WholeRequest;
  saved: Edit | undefined;
  /** The request as it stands now, while it is held. */
  held: HeldRequest | undefined;
  ended: EndedHold | undefined;
}

const TABS = { messages: 'Messages', system: 'System', tools: 'Tools', json: 'JSON', changes: 'Changes' };
type Tab = keyof typeof TABS;
type Verdict = 'send' | 'reject';

/** Longer than a double click, whose second half would otherwise decide on the next request, unread. */
const UNREAD_MS = 700;
const EXTEND_EVERY_MS = 1000;

function useIsRead(): boolean {
  const [isRead, setRead] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setRead(true), UNREAD_MS);
    return () => clearTimeout(timer);
  }, []);
  return isRead;
}

export function Editor({ runId, request, saved, held, ended }: EditorProps): VNode {
  const original = useMemo(() => editOf(request.body), [request.body]);
  const edit = saved ?? original;
  const { typed } = edit;
  const [tab, setTab] = useState<Tab>(typed === undefined ? 'messages' : 'json');
  const [isDeciding, setDeciding] = useState(false);
  const extendedAt = useRef(0);
  const fault = useMemo(() => (typed === undefined ? null : faultOfEdit(typed, request.transport)), [typed]);
  const isEdited = useMemo(() => textOf(edit, 0) !== textOf(original, 0), [edit]);
  const canDecide = useIsRead() && held !== undefined && !isDeciding;
  const path = `/runs/${runId}/held/${request.id}`;

  const save = (next: Edit): void => saveDraft({ runId, request, edit: next });
  function change(next: Edit): void {
    save(next);
    if (!held || Date.now() - extendedAt.current < EXTEND_EVERY_MS) return;
    extendedAt.current = Date.now();
    void write(`${path}/extend`, { method: 'POST' });
  }
  function type(text: string): void {
    change({ ...(faultOfEdit(text, request.transport) === null ? editOf(text) : edit), typed: text });
  }
  function show(next: Tab): void {
    if (fault) return;
    if (typed !== undefined) save({ ...edit, typed: undefined });
    setTab(next);
  }
  /** From now on the editor stays, so that the keys of a sentence never become shortcuts. */
  function keepOpen({ target }: FocusEvent): void {
    if (!saved && (target as Element).matches('textarea, input')) save(edit);
  }
  async function decide(verdict: Verdict): Promise<void> {
    if (!canDecide || (verdict === 'send' && fault)) return;
    setDeciding(true);
    const body = verdict === 'send' && isEdited ? textOf(edit, 0) : undefined;
    if (await write(`${path}/${verdict}`, { method: 'POST', body })) discardDraft(runId, request.id);
    else setDeciding(false);
  }
  /** A double click may be slower than `UNREAD_MS`, by the system's settings. */
  const onFirstClick = (verdict: Verdict) => (click: MouseEvent) => click.detail < 2 && decide(verdict);
  useKeys({
    '[': ['tab', () => show(cycled(TABS, tab, -1))],
    ']': ['tab', () => show(cycled(TABS, tab, 1))],
    e: ['edit', () => document.querySelector<HTMLElement>('.pane :is(textarea, input)')?.focus()],
    S: ['send', () => void decide('send')],
    X: ['reject', () => void decide('reject')],
  });

  return (
    <div class="detail" onFocusIn={keepOpen}>
      <header>
        <div class="line">
          <h2>Request {request.id}</h2>
          <Tag>
            {request.dialect}
            {request.transport === 'websocket' && ' · WebSocket'}
          </Tag>
          <span class="dim clip">
            {held && (
              <>
                goes on unchanged in <Countdown to={held.releasesAt} />
              </>
            )}
          </span>
          <button type="button" class="high" disabled={!canDecide} onClick={onFirstClick('reject')}>
            Reject
          </button>
          <button type="button" class="primary" disabled={!canDecide || fault !== null} onClick={onFirstClick('send')}>
            {isEdited ? 'Send edited' : 'Send'}
          </button>
        </div>
        {!held && !isDeciding && (
          <div class="callout high lapsed" role="alert">
            <span>{outcomeSentence(request.id, ended?.outcome)} Your draft was not sent, and is kept here.</span>
            <button type="button" onClick={() => discardDraft(runId, request.id)}>
              Discard draft
            </button>
          </div>
        )}
        <Carried by={(held ?? ended)?.carriedBy ?? []} />
        {tab !== 'json' && <Model edit={edit} onChange={change} />}
        {fault && (
          <p class="callout high" role="alert">
            {fault}
          </p>
        )}
        <Choice look="tabs" label="Parts of the request" options={TABS} value={tab} onChange={show} />
      </header>
      <Pane label="Request" shows={`${path} ${tab}`}>
        {(tab === 'messages' || tab === 'system') && (
          <Texts key={tab} edit={edit} onChange={change} system={tab === 'system'} />
        )}
        {tab === 'tools' && <Tools edit={edit} onChange={change} />}
        {tab === 'json' && (
          <textarea
            class="whole"
            aria-label="Request body"
            aria-invalid={fault !== null}
            spellcheck={false}
            value={typed ?? textOf(edit, 2)}
            onInput={({ currentTarget }) => type(currentTarget.value)}
          />
        )}
        {tab === 'changes' && <Diff before={textOf(original, 2)} after={textOf(edit, 2)} />}
      </Pane>
    </div>
  );
}
