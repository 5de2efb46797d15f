import { execFileSync } from 'node:child_process';

const [depth = '2'] = process.argv.slice(2);
if (depth === '0') {
  const body = JSON.stringify({ model: 'claude-sonnet-5', messages: [{ role: 'user', content: 'Hello' }] });
  const answer = await fetch(new Request('https://api.anthropic.com/v1/messages', { method: 'POST', body }));
  console.log((await answer.json()).content[0].text);
} else {
  execFileSync(process.execPath, [process.argv[1], String(depth - 1)], { stdio: 'inherit' });
}
