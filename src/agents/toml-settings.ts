import { readToml } from '../../server/config/toml.ts';
import type { JsonObject } from '../../server/model/json.ts';

/** An agent's own config file. If it is broken, the agent will say so better than we could. */
export function readAgentToml(path: string): JsonObject {
  try {
    return readToml(path).data;
  } catch {
    return {};
  }
}
