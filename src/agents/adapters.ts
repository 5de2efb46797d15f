import type { Home } from '../../server/config/home.ts';
import { HerdlensError } from '../../server/model/error.ts';
import { oneLine } from '../../server/model/format.ts';
import type { Adapter } from './adapter.ts';
import { claude } from './claude/adapter.ts';
import { codex } from './codex/adapter.ts';
import { exec } from './exec.ts';
import { grok } from './grok/adapter.ts';

const BUILT_IN: Adapter[] = [claude, codex, grok, exec];

export function listAdapters(_home: Home): Adapter[] {
  return BUILT_IN;
}

export function findAdapter(home: Home, name: string): Adapter {
  const adapters = listAdapters(home);
  const adapter = adapters.find((each) => each.name === name);
  if (adapter) return adapter;
  const names = adapters.map((each) => each.name).join(', ');
  throw new HerdlensError('unknown-agent', `There is no agent called "${oneLine(name, 40)}". Use one of: ${names}.`);
}
