// The agents that users declare in config.toml, as [adapters.NAME], and finding any agent by name.

import * as z from 'zod';
import { configSection } from '#server/config/config.ts';
import type { Home } from '#server/config/home.ts';
import { HerdlensError } from '#server/model/error.ts';
import { joinWords, oneLine } from '#server/model/format.ts';
import type { Agent } from './agent.ts';
import { AGENTS, RESERVED_IDS } from './registry.ts';
import { fetchHook } from './routing/fetch-hook.ts';
import { combine, namedVariables, sdkVariables, VARIABLE_RULE } from './routing/redirect.ts';

const declaration = z.strictObject({
  title: z.string().min(1).optional().describe('What lists call it. Without it, NAME is used.'),
  program: z.string().min(1).optional().describe('The program to run. Without it, NAME is run.'),
  args: z
    .array(z.string())
    .default([])
    .describe("Arguments to put before your own. `{base_url}` stands for the recorder's URL."),
  base_url_vars: z
    .array(z.string().regex(VARIABLE_RULE, 'write NAME, NAME=/PATH or NAME=URL'))
    .default([])
    .describe('More variables to point at the recorder, each as `NAME`, `NAME=/PATH` or `NAME=URL`.'),
  fetch_hook: z.boolean().default(false).describe('Take its model calls from `fetch()` in Node and Bun.'),
  also_capture: z
    .array(z.string().min(1))
    .default([])
    .describe("Ignored paths, from the agent's folder, that snapshots keep all the same."),
});

export const declarations = configSection(
  'adapters',
  z
    .record(z.string(), declaration)
    .superRefine((table, context) => {
      for (const name of Object.keys(table).filter((each) => RESERVED_IDS.includes(each) || !/^\w[\w.-]*$/.test(each)))
        context.addIssue({
          code: 'custom',
          path: [name],
          message: `a name is one word, and not ${joinWords(RESERVED_IDS, 'or')}`,
        });
    })
    .describe('Another agent, which `herdlens record NAME` can then start.'),
);

function declaredAgent(name: string, declared: z.infer<typeof declaration>): Agent {
  return {
    id: name,
    title: declared.title ?? name,
    program: declared.program ?? name,
    route: (invocation) => ({
      args: [...declared.args.map((arg) => arg.replaceAll('{base_url}', invocation.baseUrl)), ...invocation.args],
      ...combine(
        sdkVariables(invocation),
        namedVariables(invocation, declared.base_url_vars),
        ...(declared.fetch_hook ? [fetchHook(invocation)] : []),
      ),
      alsoCapture: declared.also_capture,
    }),
  };
}

/** The user's own come last, and take the place of a built-in one with the same id. */
export function listAgents(home: Home): Agent[] {
  const declared = Object.entries(declarations(home)).map(([name, each]) => declaredAgent(name, each));
  return [...new Map([...AGENTS, ...declared].map((agent) => [agent.id, agent])).values()];
}

export function findAgent(home: Home, name: string): Agent {
  const agents = listAgents(home);
  const agent = agents.find((each) => each.id === name);
  if (agent) return agent;
  const mistake = declarations.check(home).mistakes.find(({ keys }) => keys?.[1] === name);
  if (mistake) throw new HerdlensError('bad-config', mistake.message);
  const names = agents.map((each) => each.id).join(', ');
  throw new HerdlensError('unknown-agent', `There is no agent called "${oneLine(name, 40)}". Use one of: ${names}.`);
}
