import { once } from 'node:events';
import type { AddressInfo, ListenOptions, Server, Socket } from 'node:net';
import { partsOf } from '#server/agents/registry.ts';
import { messageOf } from '#server/model/error.ts';
import type { Gate } from '#server/proxy/call.ts';
import { createProxyServer, createRelay } from '#server/proxy/server.ts';
import { createUpstream } from '#server/proxy/upstream.ts';
import type { RunFields } from '#server/store/change.ts';
import type {
  Extension,
  ExtensionContext,
  ExtensionFactory,
  RecordEvent,
  RecordingSpec,
  Summary,
} from './extension.ts';
import { createTap } from './tap.ts';
import { startWorker } from './worker-link.ts';

export interface Recorder {
  port: number;
  record: RecordEvent;
  notify(rule: string, text: string): void;
  flush(): Promise<Summary>;
  close(exitCode: number | null): Promise<Summary>;
  setFields(fields: RunFields): void;
}

/** An address to bind, or a socket that this process or another has bound for us. */
export type Listener = Pick<ListenOptions, 'host' | 'port'> | Server | { fd: number };

async function extend<Spec extends RecordingSpec>(
  factories: readonly ExtensionFactory<Spec>[],
  context: ExtensionContext<Spec>,
): Promise<Extension[]> {
  const started = await Promise.allSettled(factories.map(async (factory) => factory(context)));
  return started.flatMap((each) => {
    if (each.status === 'fulfilled') return each.value ?? [];
    context.notify('feature-off', `A feature is off for this run: ${messageOf(each.reason)}`);
    return [];
  });
}

/** Gates are asked in the order of their extensions. */
export async function startRecorder<Spec extends RecordingSpec>(
  spec: Spec,
  listener: Listener,
  factories: readonly ExtensionFactory<Spec>[],
): Promise<Recorder> {
  const restored = new Map(factories.flatMap(({ restores = [] }) => [...restores]));
  const link = startWorker({ ...spec, restored });
  const tap = createTap(link);
  let upstream = createUpstream(spec.network);
  for (const { wrapUpstream } of partsOf('wire')) upstream = (await wrapUpstream?.(upstream, spec.network)) ?? upstream;
  const gates: Gate[] = [];
  const relay = createRelay({ upstream, tap, gates });

  const record: ExtensionContext['record'] = (event, extras = {}) => {
    tap.postAll();
    link.post({ type: 'event', event, extras: { at: Date.now(), ...extras } });
  };
  const notify: ExtensionContext['notify'] = (rule, text) => link.post({ type: 'notice', rule, text });
  /** Stores all that has happened so far, and goes on. */
  const flush = (): Promise<Summary> => {
    tap.postAll();
    return link.flush();
  };

  const setFields = (fields: RunFields): void => link.post({ type: 'fields', fields });
  const hint: ExtensionContext['hint'] = (hint) => link.post({ type: 'hint', hint });
  const context = { spec, record, notify, hint, relay, spentUsd: link.spentUsd };
  const extensions = await extend(factories, { ...context, flush: async () => void (await flush()) });
  gates.push(...extensions.flatMap(({ gate }) => gate ?? []));
  const endpoints = new Map(extensions.flatMap((extension) => Object.entries(extension.endpoints ?? {})));
  const server = createProxyServer({ ...spec, relay, endpoints });
  for (const { connect } of extensions) if (connect) server.on('connect', connect);
  // The server forgets a connection once it is upgraded.
  const connections = new Set<Socket>();
  server.on('connection', (socket) => connections.add(socket.once('close', () => connections.delete(socket))));

  /** Ends the run. */
  async function close(exitCode: number | null): Promise<Summary> {
    await Promise.allSettled(extensions.map(async (extension) => extension.close?.()));
    tap.abortAll();
    server.close();
    for (const socket of connections) socket.destroy();
    relay.upstream.destroy();
    return link.close(exitCode);
  }

  try {
    await once(server.listen(listener), 'listening');
  } catch (error) {
    await close(null);
    throw error;
  }
  const { port } = server.address() as AddressInfo;
  return { port, record, notify, flush, close, setFields };
}
