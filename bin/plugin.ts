import { runPluginCommand } from '../plugins/herdr/commands.ts';

await runPluginCommand(process.env);
