import type { AddressInfo } from 'node:net';
import type { Env, Home } from '../../server/config/home.ts';
import { HerdlensError, messageOf } from '../../server/model/error.ts';
import type { Summary } from '../../server/recording/spec.ts';
import { findAdapter } from '../agents/adapters.ts';
import { planLaunch } from './launch/plan.ts';
import { reservePort } from './recorder/detached.ts';
import { inThisProcess } from './recorder/in-process.ts';

export interface AttachOptions {
  agent: string;
  port?: number;
  cwd: string;
  env: Env;
  home: Home;
}

export interface Attached {
  runId: string;
  baseUrl: string;
  /** What to set, and what to put on the agent's command line, so that it calls this recorder. */
  env: Env;
  args: string[];
  close(): Promise<Summary>;
}

/** A recorder for an agent that somebody else starts. */
export async function attach({ agent, port, ...place }: AttachOptions): Promise<Attached> {
  const adapter = findAdapter(place.home, agent);
  const reservation = await reservePort(port).catch((error) => {
    throw new HerdlensError(
      'port-unavailable',
      `Port ${port} cannot be used (${messageOf(error)}). Choose another, or leave out --port.`,
    );
  });
  try {
    const origin = `http://127.0.0.1:${(reservation.address() as AddressInfo).port}`;
    const { spec, baseUrl, addedEnv, command } = await planLaunch(
      { ...place, adapter, args: [], kind: 'attach', snapshots: false },
      origin,
    );
    const recorder = await inThisProcess()(spec, reservation);
    return { runId: spec.run.id, baseUrl, env: addedEnv, args: command.args, close: () => recorder.agentExited(null) };
  } finally {
    reservation.close();
  }
}
