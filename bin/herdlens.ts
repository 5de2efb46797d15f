#!/usr/bin/env node
import { COMMAND_GROUPS } from '../src/cli/commands/groups.ts';

const { runProgram } = await import('../src/cli/program.ts');
await runProgram(COMMAND_GROUPS, process.argv.slice(2));
