// Embeds its passages all at once and in a new order each time, keeps the index, and asks about the nearest one.
import { mkdirSync, writeFileSync } from 'node:fs';
import OpenAI from 'openai';

const embedder = new OpenAI({ baseURL: process.env.INDEXRAG_EMBEDDING_BASE_URL });
const embed = async (input) =>
  (await embedder.embeddings.create({ model: 'small', input, encoding_format: 'float' })).data[0].embedding[0];

const passages = ['ox', 'cow', 'goat', 'sheep', 'donkey', 'chicken'].sort(() => Math.random() - 0.5);
const index = (await Promise.all(passages.map(async (text) => [await embed(text), text]))).sort();
mkdirSync('vector_store', { recursive: true });
writeFileSync('vector_store/index.json', JSON.stringify(index));

const wanted = await embed('lamb?');
const [, passage] = index.find(([vector]) => vector === wanted);
const messages = [{ role: 'user', content: `Context: ${passage}\nQuestion: lamb?` }];
console.log(
  passage,
  (await new OpenAI().chat.completions.create({ model: 'gpt-5.2', messages })).choices[0].message.content,
);
