import { Agent, run, setTraceProcessors } from '@openai/agents';

// No upload of traces.
setTraceProcessors([]);

const polite = { name: 'polite', runInParallel: false, execute: async () => ({ tripwireTriggered: false }) };
const billing = new Agent({ name: 'billing', instructions: 'Settle bills.' });
const triage = new Agent({
  name: 'triage',
  instructions: 'Pass it on.',
  handoffs: [billing],
  inputGuardrails: [polite],
});
console.log((await run(triage, 'I was charged twice')).finalOutput);
