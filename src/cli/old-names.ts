/** The commands that were renamed, and what each is short for. They go on working, and no help lists them. */
export const OLD_NAMES: Record<string, string> = {
  'install-sidebar': 'install sidebar',
  models: 'gateway models',
  prompt: 'system-prompt',
  'quick-start': 'install --choose',
  quickstart: 'demo replay --dir=herdlens-quickstart',
  'remove-sidebar': 'install sidebar --remove',
  setup: 'gateway',
  'setup-statusline': 'install statusline',
};

export function withCurrentName([name, ...rest]: string[]): string[] {
  if (name === undefined) return [];
  return [...(Object.hasOwn(OLD_NAMES, name) ? String(OLD_NAMES[name]).split(' ') : [name]), ...rest];
}
