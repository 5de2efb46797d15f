// An agent asks for a title by sending the user's prompt in a side call, just before or after the request that is held.
// Somebody who rejects that request must learn that the provider has their words anyway.
import { newestPrompt } from '#server/agents/tools/last-prompt.ts';
import { type Prompt, sinceLastReply, textOf } from '#server/model/conversation.ts';

export interface SideCalls {
  passed(purpose: string, prompt: Prompt): void;
  held(id: number, prompt: Prompt): void;
  /** The purposes of the side calls that had the prompt of this held request. */
  carriersOf(id: number): string[];
}

const REMEMBERED = 8;
/** A side call may have only the start of a long prompt. */
const COMPARED_LENGTH = 80;

function squeezed(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** `onCarried` is called whenever the carriers of a held request grow. */
export function watchSideCalls(onCarried: (id: number, purposes: string[]) => void): SideCalls {
  let calls: { purpose: string; text: string }[] = [];
  let prompts: { id: number; start: string; carriers: string[] }[] = [];

  function match(): void {
    for (const { id, start, carriers } of prompts) {
      for (const { purpose, text } of calls) {
        if (carriers.includes(purpose) || !text.includes(start)) continue;
        carriers.push(purpose);
        onCarried(id, carriers);
      }
    }
  }

  return {
    passed(purpose: string, { messages }: Prompt): void {
      const text = squeezed(textOf(messages.flatMap(({ role, blocks }) => (role === 'user' ? blocks : []))));
      calls = [...calls, { purpose, text }].slice(-REMEMBERED);
      match();
    },
    held(id: number, { messages }: Prompt): void {
      const start = squeezed(newestPrompt(sinceLastReply(messages)).text ?? '').slice(0, COMPARED_LENGTH);
      if (start) prompts = [...prompts, { id, start, carriers: [] }].slice(-REMEMBERED);
      match();
    },
    carriersOf: (id: number): string[] => [...(prompts.find((each) => each.id === id)?.carriers ?? [])],
  };
}
