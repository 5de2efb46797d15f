import { HerdlensError } from '../../server/model/error.ts';
import { findAdapter } from '../agents/adapters.ts';
import { applyLayers } from '../capture/layers/apply.ts';
import { chooseLayers, type LayerOptions } from '../capture/layers/layers.ts';
import { type Launched, type LaunchOptions, launch } from './launch/launch.ts';

export interface RecordOptions
  extends LayerOptions,
    Pick<LaunchOptions, 'args' | 'cwd' | 'env' | 'home' | 'snapshots' | 'stdio' | 'standsIn' | 'signal'> {
  agent: string;
}

export async function record({ agent, ...options }: RecordOptions): Promise<Launched> {
  const adapter = findAdapter(options.home, agent);
  if (adapter.program === null && options.args.length === 0) {
    throw new HerdlensError(
      'usage',
      `Name the command to record, as in \`herdlens record ${agent} -- node agent.js\`.`,
    );
  }
  const layers = chooseLayers(options, options);
  return launch({ ...options, adapter, adjust: (plan) => applyLayers(plan, layers) });
}
