import { MessagesAnnotation, StateGraph } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';

const model = new ChatOpenAI({ model: 'gpt-5.2' });
const graph = new StateGraph(MessagesAnnotation)
  .addNode('prepare', () => ({ messages: [{ role: 'user', content: 'Plan my day' }] }))
  .addNode('answer', async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
  .addEdge('__start__', 'prepare')
  .addEdge('prepare', 'answer')
  .compile();
console.log((await graph.invoke({ messages: [] })).messages.at(-1).content);
process.exit();
