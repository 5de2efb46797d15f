import { writeFileSync } from 'node:fs';
import { createApi } from '../server/hub/api/api.ts';
import { runHub } from '../server/hub/hub.ts';
import { messageOf } from '../server/model/error.ts';

const { home, port, log } = JSON.parse(process.argv[2] ?? '');

process.on('uncaughtException', (error) => {
  writeFileSync(log, messageOf(error));
  process.exit(1);
});
await runHub({ home, port, api: createApi });
process.exit();
