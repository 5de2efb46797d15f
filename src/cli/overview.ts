// What `--help` prints. It is written out, so that no command's code is loaded for it.
import { EXAMPLE_AGENT, launcherIds } from '#server/agents/registry.ts';

export const DAILY_COMMANDS: Record<string, Record<string, string>> = {
  Start: {
    demo: 'watch four scripted agents, with no key or network',
    install: 'add the badges and keys to Herdr',
    [`${EXAMPLE_AGENT} [args...]`]: 'start an agent, recorded',
    doctor: 'check the set-up, and say how to mend each fault',
  },
  'See what is going on': {
    top: 'see which agent needs you, in Mission Control',
    recap: 'read what your agents did while you were away',
    'show [run]': "list a run's prompts, replies, files and costs",
    'open [run]': 'open the dashboard',
  },
  'Change course': {
    'undo [run] [prompt]': 'take back what one prompt changed, and keep later work',
    'handoff --to <agent>': 'let another agent finish the task',
    'compare --models <a,b>': 'try the same prompt on other models',
  },
  'Spend less': {
    usage: 'add up tokens and cost',
    waste: 'find the money that bought nothing',
  },
};

const NAME_WIDTH = 24;

export function overview(): string {
  return [
    'Usage: herdlens [command] [options]',
    '',
    'Record coding agents, see which one needs you, and undo or replay their work.',
    'With no command, it offers to set up the first time, then opens Mission Control.',
    ...Object.entries(DAILY_COMMANDS).flatMap(([heading, commands]) => [
      '',
      `${heading}:`,
      ...Object.entries(commands).map(([usage, summary]) => `  ${usage.padEnd(NAME_WIDTH)}${summary}`),
    ]),
    '',
    `An agent is ${launcherIds()}.`,
    'A run is an id from `herdlens list`, or "last". A prompt is p1, p2 and so on.',
    '',
    `  ${'help <command>'.padEnd(NAME_WIDTH)}show a command's options, with examples`,
    `  ${'help --all'.padEnd(NAME_WIDTH)}list every command`,
    `  ${'--version'.padEnd(NAME_WIDTH)}print the version`,
    '',
  ].join('\n');
}
