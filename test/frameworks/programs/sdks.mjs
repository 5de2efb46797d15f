// Both vendors' SDKs: plain and streamed, in all three dialects.
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';

const asking = (content) => [{ role: 'user', content }];
const [anthropic, openai] = [new Anthropic(), new OpenAI()];
const claude = { model: 'claude-sonnet-5', max_tokens: 100 };

console.log((await anthropic.messages.create({ ...claude, messages: asking('One') })).content[0].text);
console.log(await anthropic.messages.stream({ ...claude, messages: asking('Two') }).finalText());
console.log(await openai.chat.completions.stream({ model: 'gpt-5.2', messages: asking('Three') }).finalContent());
console.log((await openai.responses.create({ model: 'gpt-5.2', input: 'Four' })).output_text);
