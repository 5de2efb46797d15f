import type { Difference } from '../agent.ts';

export const differences: Difference[] = [
  { text: 'It loads one more extension, `pi-hook`, which sends its model calls to the recorder.' },
  {
    text: "It sends Anthropic each request whole, and does not continue a thread on Anthropic's server.",
    onWire: { any: ['body thread'] },
  },
  { text: 'Calls in another API or to an unlisted host, and those of a Pi that it starts, are read from transcripts.' },
];
