import { existsSync } from 'node:fs';
import { configPath, readConfig } from '../config/config.ts';
import type { Extension, ExtensionContext } from '../recording/extension.ts';

/** The budget's hard stop. Most recorders have no budget, and for them it loads neither zod nor the store. */
export async function budgetStop(context: ExtensionContext): Promise<Extension | undefined> {
  const { home } = context.spec;
  if (!existsSync(configPath(home)) || readConfig(home).data.budget === undefined) return undefined;
  const { budgetGate } = await import('./budget-gate.ts');
  return budgetGate(context);
}
