import { runPluginCommand } from '../plugins/herdr/commands/run.ts';

void runPluginCommand({ ...process.env });
