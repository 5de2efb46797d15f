import { runPluginCommand } from '../plugins/herdr/commands/run.ts';

await runPluginCommand({ ...process.env });
