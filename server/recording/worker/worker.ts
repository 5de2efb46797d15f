import type { MessagePort } from 'node:worker_threads';
import { quotaIn } from '#server/agents/identify.ts';
import { messageOf } from '#server/model/error.ts';
import { asObject, parseJson } from '#server/model/json.ts';
import { secretsInEnv } from '#server/redact/names.ts';
import type { RunFields } from '#server/store/change.ts';
import { runTotals } from '#server/store/totals.ts';
import { dialectOfCall } from '#server/wire/dialects.ts';
import { createPatcher } from '../delta.ts';
import type { Observer, ObserverFactory, RecordingSpec, Summary } from '../extension.ts';
import { type CopiedRequest, type ToWorker, transferredBytes, type WorkerData } from '../protocol.ts';
import { credentialsIn } from './credentials.ts';
import { recordModelCall } from './model-call.ts';
import { recordOtherCall } from './other-call.ts';
import { StoreWriter } from './store-writer.ts';
import { createPackerAndReader, openWriteContext, type ResponseHandler, type WriteContext } from './write-context.ts';

/** The worker's side of a recorder: it turns the proxy's copies of calls into the store's changes. */
class RecordingWorker<Spec extends RecordingSpec> {
  readonly #writer: StoreWriter;
  readonly #context: WriteContext;
  readonly #secrets: Set<string>;
  readonly #observers: Observer[] = [];
  readonly #responseHandlers = new Map<number, ResponseHandler>();
  readonly #patch = createPatcher();
  readonly #notices = new Set<string>();

  constructor({ spec, spent }: WorkerData<Spec>, factories: readonly ObserverFactory<Spec>[]) {
    const notify = (rule: string, text: string): void => this.#notify(rule, text);
    this.#secrets = new Set([spec.token, ...secretsInEnv(process.env)]);
    this.#writer = new StoreWriter(spec.home, spec.run.id, {
      onLoss: () => this.#context.requests.forget(),
      onNotice: notify,
      onNewStore: () => {
        Object.assign(this.#context, createPackerAndReader(spec, this.#secrets));
        this.#context.state.turns = 0;
      },
    });
    this.#context = openWriteContext(spec, {
      writer: this.#writer,
      secrets: this.#secrets,
      spent,
      notify,
      observer: {
        turnStarted: (turn) => this.#callObservers((observer) => observer.turnStarted?.(turn)),
        turnEnded: (turn) => this.#callObservers((observer) => observer.turnEnded?.(turn)),
      },
    });
    const { packer } = this.#context;
    const args = packer.pack(JSON.stringify(spec.run.args), 'json');
    this.#writer.begin({
      op: 'run',
      run: { ...spec.run, args: JSON.parse(args.text), env: packer.clean(spec.run.env) },
      args: args.piece,
    });
    const setFields = (fields: RunFields): void => this.#writer.write({ op: 'run-fields', fields });
    const observerContext = { spec, notify, setFields, record: this.#context.record, store: () => this.#writer.store };
    for (const factory of factories)
      this.#isolated(() => this.#observers.push(...[factory(observerContext) ?? []].flat()));
  }

  handle(message: Exclude<ToWorker, { type: 'flush' | 'close' }>): void {
    try {
      this.#write(message);
    } catch (error) {
      this.#context.requests.forget();
      const reason = `A call was passed on, but could not be read (${messageOf(error)}).`;
      this.#context.record({ kind: 'gap', reason });
    }
    const rules = this.#context.packer.takeFindings();
    if (rules.length > 0) this.#writer.write({ op: 'redacted', rules });
    this.#writer.writeIfFull();
  }

  flush(): Summary {
    this.#writer.flush();
    const { store, warnings } = this.#writer;
    const { spec, state } = this.#context;
    // An earlier recorder of this run may have stored more, and replayed turns are in no total.
    const turns = Math.max(state.turns, store ? runTotals(store, spec.run.id).turns : 0);
    return { turns, notices: [...this.#notices, ...warnings] };
  }

  async close(exitCode: number | null): Promise<Summary> {
    const closings = await Promise.allSettled(this.#observers.map(async (observer) => observer.close?.()));
    for (const closing of closings)
      if (closing.status === 'rejected') this.#notify('feature-off', messageOf(closing.reason));
    const { spec, state, refusal } = this.#context;
    if ((state.calls === 0 || refusal) && this.flush().turns === 0)
      this.#notify(
        'nothing-recorded',
        refusal ? `No call got through. ${refusal}` : `Nothing was recorded. ${spec.ifEmpty}`,
      );
    const at = Date.now();
    this.#writer.write({ op: 'event', at, event: { kind: 'run.end', exitCode } });
    this.#writer.write({ op: 'run-fields', fields: { endedAt: at, exitCode } });
    const summary = this.flush();
    this.#writer.close();
    return summary;
  }

  #write(message: Exclude<ToWorker, { type: 'flush' | 'close' }>): void {
    switch (message.type) {
      case 'request': {
        const { request, delta } = message;
        const begin = (body: Uint8Array | null): ResponseHandler => this.#begin({ body, ...request });
        this.#responseHandlers.set(request.id, delta ? this.#patch(delta, begin) : begin(null));
        break;
      }
      case 'response': {
        const handler = this.#responseHandlers.get(message.id);
        if (message.ending) this.#responseHandlers.delete(message.id);
        handler?.(message);
        break;
      }
      case 'unmatched-frame':
        this.#context.noteQuota(quotaIn([asObject(parseJson(message.frame))]), Date.now());
        break;
      case 'event':
        this.#context.record(message.event, message.extras);
        break;
      case 'hint':
        this.#callObservers((observer) => observer.hint?.(message.hint));
        break;
      case 'notice':
        this.#notify(message.rule, message.text);
        break;
      case 'fields':
        this.#writer.write({ op: 'run-fields', fields: message.fields });
    }
  }

  #begin(request: CopiedRequest): ResponseHandler {
    // This comes first, or the request would be stored as a continuation of turns that were deleted.
    this.#writer.flushIfDeleted();
    for (const secret of credentialsIn(request.headers)) this.#secrets.add(secret);
    const dialect = dialectOfCall(request);
    return dialect ? recordModelCall(this.#context, request, dialect) : recordOtherCall(this.#context, request);
  }

  #callObservers(call: (observer: Observer) => void): void {
    for (const observer of this.#observers) this.#isolated(() => call(observer));
  }

  /** An observer that throws must not stop the recording or the other observers. */
  #isolated(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#notify('feature-off', messageOf(error));
    }
  }

  #notify(rule: string, text: string): void {
    if (this.#notices.has(text)) return;
    this.#notices.add(text);
    this.#writer.write({ op: 'event', at: Date.now(), event: { kind: 'note', rule, text } });
  }
}

export function runRecordingWorker<Spec extends RecordingSpec>(
  port: MessagePort,
  data: WorkerData<Spec>,
  observers: readonly ObserverFactory<Spec>[],
): void {
  const worker = new RecordingWorker(data, observers);
  port.on('message', async (message: ToWorker) => {
    Atomics.sub(data.backlog, 0, transferredBytes(message)?.length ?? 0);
    if (message.type === 'flush') port.postMessage(worker.flush());
    else if (message.type !== 'close') worker.handle(message);
    else {
      port.postMessage(await worker.close(message.exitCode));
      // In a worker this ends the thread only, and between queries it is safe.
      process.exit();
    }
  });
}
