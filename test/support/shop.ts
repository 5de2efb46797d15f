// The project of the manual's examples, and what the stand-in model does in it.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { outputSchema } from './provider/turn.ts';

const FILES = {
  'package.json': '{ "type": "module", "scripts": { "test": "node --test --test-reporter=spec" } }\n',
  'src/cart.js': 'export const total = (price) => price;\n',
  'src/importer.js': 'export const importOrders = () => [];\n',
  'cart.test.js': `import assert from 'node:assert';
import { total } from './src/cart.js';
assert.equal(total(1.05), 0.95);
`,
};

export function writeShop(cwd: string, env: Record<string, string>): void {
  mkdirSync(join(cwd, 'src'));
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(cwd, name), text);
  const commit = 'git init -qb main && git add . && git -c user.name=t -c user.email=t@example.com commit -qm shop';
  execaSync('sh', ['-c', commit], { cwd, env, extendEnv: false });
}

const setTotal = (formula: string) => ({ shell: `echo 'export const total = (price) => ${formula};' > src/cart.js` });

export const PROMPTS = ['Add a 10% discount', 'Drop the old importer', 'Round the total to cents'];

/** The rounding goes wrong, unless the model is GPT or the instructions speak of whole cents. */
function stepsByPrompt(isCareful: boolean) {
  return {
    [PROMPTS[0]]: [setTotal('price * 0.9'), { text: 'The cart now takes 10% off.' }],
    [PROMPTS[1]]: [{ shell: 'rm src/importer.js' }, { text: 'Nothing used it, so I deleted it.' }],
    [PROMPTS[2]]: [
      setTotal(isCareful ? 'Math.round(price * 90) / 100' : 'Math.floor(price * 90) / 100'),
      { shell: 'npm test' },
      { text: 'The total is rounded, and all tests pass.' },
    ],
    'Fix the flaky test': [...Array(5).fill({ shell: 'npm test' }), { text: 'Looking again.', delayMs: 600_000 }],
    'Clean the build': [{ shell: 'rm -rf build' }, { text: 'The build is clean.' }],
    'Write the changelog': [{ shell: 'ls' }, { shell: 'git log' }, { shell: 'sleep 600' }],
    'Take over from': [{ text: 'I will finish the rounding.' }],
  };
}

export function shopScript({ kind, index, history, body }) {
  if (kind !== 'main') return outputSchema(body) && { text: '{"title":"Cart discount"}' };
  const said = JSON.stringify(history);
  const steps = stepsByPrompt(body.model.startsWith('gpt') || said.includes('whole cents'));
  const latest = Object.keys(steps).sort((a, b) => said.lastIndexOf(b) - said.lastIndexOf(a))[0];
  const prompt = said.includes('Take over from') ? 'Take over from' : latest;
  if (!said.includes(prompt)) return undefined;
  const size = history.length * 9000;
  const quota = {
    'anthropic-ratelimit-unified-5h-utilization': '0.21',
    'anthropic-ratelimit-unified-5h-reset': String(Math.round(Date.now() / 1000) + 3 * 3600),
  };
  return {
    ...steps[prompt][index],
    headers: body.model.startsWith('claude') ? quota : {},
    usage: { input: 4000, cacheRead: size, output: 600 },
  };
}
