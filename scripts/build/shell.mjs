// The start-up files through which bin/shell.sh hands a command to the user's shell.
import { cpSync } from 'node:fs';

cpSync('plugins/herdr/shell', 'dist/shell', { recursive: true });
