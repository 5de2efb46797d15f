import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { unpackRunFile } from '#src/share/run-file.ts';
import { allBytesIn } from '#test/support/capture.ts';
import { schemaFaults, traceIn } from '#test/support/traces.ts';
import { AGENTS, agentUser, REPRODUCED } from '../replay/session.ts';

const IDENTIFYING = /(?:device_id|installation[-_]id|x-grok-agent-id)[\\":]+([\w-]{16,})/g;

test.each(AGENTS)(
  "%s's run names no machine in its trace or its file, and replays exactly for somebody else",
  async (agent) => {
    const [sender, reader] = [agentUser(agent), agentUser(agent)];
    const { runId, requests } = await sender.record('edit');
    const [folder, file] = [join(sender.root, 'trace'), join(sender.root, 'bug.herdlens')];

    await sender.json(['export', runId, '--trace', folder, '--fs']);
    await sender.json(['export', runId, '-o', file, '--fs']);
    await reader.json(['import', '--trace', folder]);
    const ofFolder = await reader.json(['graph', runId]);
    await reader.json(['import', file, '--force']);

    const sent = JSON.stringify(requests.map(({ headers, body }) => [headers, body]));
    const ids = new Set([...sent.matchAll(IDENTIFYING)].map(([, id]) => id));
    expect(ids.size).toBeGreaterThan(0);
    const shared = allBytesIn(folder) + Buffer.concat([...unpackRunFile(readFileSync(file)).values()]);
    expect([...ids].filter((id) => shared.includes(id))).toEqual([]);
    expect(schemaFaults(traceIn(folder))).toEqual([]);
    expect([ofFolder, await reader.json(['graph', runId])]).toEqual(Array(2).fill(await sender.json(['graph', runId])));
    expect(await reader.json(['replay', runId, '--yes', '--strict'])).toMatchObject(REPRODUCED);
  },
);
