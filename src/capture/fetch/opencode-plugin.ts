// opencode is a compiled Bun program that takes no preload, so the fetch hook comes to it as a plugin.
import './hook.ts';

export async function herdlens(): Promise<object> {
  return {};
}
