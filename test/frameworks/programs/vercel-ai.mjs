// A tool loop in the Vercel AI SDK, with its origin written into the code.
import { createOpenAI } from '@ai-sdk/openai';
import { stepCountIs, streamText, tool } from 'ai';
import * as z from 'zod';

const { text } = streamText({
  model: createOpenAI({ baseURL: 'https://api.openai.com/v1' }).chat('gpt-5.2'),
  tools: { weather: tool({ inputSchema: z.object({ city: z.string() }), execute: ({ city }) => `Rain in ${city}` }) },
  stopWhen: stepCountIs(3),
  prompt: 'What is the weather?',
});
console.log(await text);
