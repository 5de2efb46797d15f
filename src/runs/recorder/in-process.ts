import { rmSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import type { ExtensionFactory } from '../../../server/recording/extension.ts';
import { startRecorder } from '../../../server/recording/recorder.ts';
import { EXTENSIONS } from './extensions.ts';
import type { Host } from './host.ts';
import { type RecorderSpec, scratchDirOf } from './spec.ts';

/** For a launcher whose own extensions must see the calls, as a replay's do. Their gates are asked first. */
export function inThisProcess(...extensions: ExtensionFactory<RecorderSpec>[]): Host {
  return async (spec, reservation) => {
    const { address: host, port } = reservation.address() as AddressInfo;
    reservation.close();
    const recorder = await startRecorder(spec, { host, port }, [...extensions, ...EXTENSIONS]);
    return {
      agentStarted: (pid) => recorder.setFields({ pid }),
      agentExited: (exitCode) =>
        recorder.close(exitCode).finally(() => rmSync(scratchDirOf(spec), { recursive: true, force: true })),
    };
  };
}
