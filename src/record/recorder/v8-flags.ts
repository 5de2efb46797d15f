import { setFlagsFromString } from 'node:v8';

/** A recorder waits on the network all day, beside seven others: memory and compile time matter more than peak speed. */
const FLAGS = ['--no-sparkplug', '--no-turbo-inlining', '--heap-growing-percent=50'];

/**
 * Node 20 optimises code that runs a few times for each call, which costs more than it ever saves. With this, little
 * besides loops over bytes is optimised. Later versions have a cheaper compiler for such code, and lack the flag.
 */
if (process.versions.node.startsWith('20.')) FLAGS.push('--interrupt-budget=1000000');

/** For a process that does nothing but record, before it starts to. */
export function setRecorderV8Flags(): void {
  for (const flag of FLAGS) setFlagsFromString(flag);
}
