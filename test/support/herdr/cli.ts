// The fake `herdr` executable: the commands that need no server. It is bundled, and run with FAKE_HERDR_VERSION set.
import { join } from 'node:path';
import { loadConfig } from './config.ts';
import * as integrations from './integrations.ts';
import { openRegistry } from './manifest.ts';
import { Refusal } from './rules.ts';

const { FAKE_HERDR_VERSION: version, HOME, XDG_CONFIG_HOME, HERDR_CONFIG_PATH } = process.env;
const configFolder = join(XDG_CONFIG_HOME || join(HOME, '.config'), 'herdr');
const registry = openRegistry(configFolder, version);
const target = (agent) => (integrations.TARGETS.includes(agent) ? agent : usage());
const reply = (result) => console.log(JSON.stringify({ id: 'cli', result }));

function usage() {
  console.error(`usage error: herdr ${process.argv.slice(2).join(' ')}`);
  process.exit(2);
}

const COMMANDS = {
  '--version': () => console.log(`herdr ${version}`),
  'config check': () => {
    const { diagnostics } = loadConfig(HERDR_CONFIG_PATH || join(configFolder, 'config.toml'), version);
    console.log([diagnostics.length > 0 ? 'config: issues found' : 'config: ok', ...diagnostics].join('\n'));
    process.exitCode = diagnostics.length > 0 ? 1 : 0;
  },
  'plugin link': (path = usage(), flag) =>
    reply({ type: 'plugin_linked', plugin: registry.link(path, flag !== '--disabled') }),
  'plugin uninstall': (id = usage()) =>
    console.log(registry.unlink(id) ? `Uninstalled ${id}.` : `${id} is not installed.`),
  'plugin enable': (id = usage()) => registry.enable(id, true),
  'plugin disable': (id = usage()) => registry.enable(id, false),
  'plugin list': (...flags) => {
    const id = flags.includes('--plugin') ? flags[flags.indexOf('--plugin') + 1] : undefined;
    const plugins = registry.list().filter((plugin) => id === undefined || plugin.plugin_id === id);
    if (flags.includes('--json')) reply({ type: 'plugin_list', plugins });
    else console.log(`${plugins.length} plugins installed`);
  },
  'integration status': () => console.log(integrations.TARGETS.map(integrations.status).join('\n')),
  'integration install': (agent) => integrations.install(target(agent)),
  'integration uninstall': (agent) => integrations.uninstall(target(agent)),
};

const words = process.argv.slice(2);
try {
  (COMMANDS[words.slice(0, 2).join(' ')] ?? usage)(...words.slice(2));
} catch (error) {
  if (!(error instanceof Refusal)) throw error;
  console.error(JSON.stringify({ id: 'cli', error: { code: error.code, message: error.message } }));
  process.exitCode = 1;
}
