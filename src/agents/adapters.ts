import type { Home } from '../../server/config/home.ts';
import { HerdlensError } from '../../server/model/error.ts';
import { oneLine } from '../../server/model/format.ts';
import type { Adapter } from './adapter.ts';
import { claude } from './claude/adapter.ts';
import { codex } from './codex/adapter.ts';
import { declaredAdapters } from './declared.ts';
import { exec } from './exec.ts';
import { genericOpenai } from './generic-openai.ts';
import { goose } from './goose.ts';
import { grok } from './grok/adapter.ts';
import { grokCli } from './grok-cli.ts';
import { hermes } from './hermes.ts';
import { indexrag } from './indexrag.ts';
import { node } from './node.ts';
import { openclaw } from './openclaw.ts';
import { opencode } from './opencode.ts';
import { qwen } from './qwen.ts';

const BUILT_IN: Adapter[] = [
  ...[claude, codex, grok, opencode, goose, openclaw, grokCli, qwen, hermes],
  ...[indexrag, genericOpenai, node, exec],
];

/** The user's own come last, and take the place of a built-in one with the same name. */
export function listAdapters(home: Home): Adapter[] {
  return [...new Map([...BUILT_IN, ...declaredAdapters(home)].map((adapter) => [adapter.name, adapter])).values()];
}

function adaptersFor(home: Home, name: string): Adapter[] {
  try {
    return listAdapters(home);
  } catch (error) {
    // A broken config file must not stop a recording that can do without it. The recorder reports the file.
    if (BUILT_IN.some((adapter) => adapter.name === name)) return BUILT_IN;
    throw error;
  }
}

export function findAdapter(home: Home, name: string): Adapter {
  const adapters = adaptersFor(home, name);
  const adapter = adapters.find((each) => each.name === name);
  if (adapter) return adapter;
  const names = adapters.map((each) => each.name).join(', ');
  throw new HerdlensError('unknown-agent', `There is no agent called "${oneLine(name, 40)}". Use one of: ${names}.`);
}
