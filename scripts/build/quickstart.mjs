// The project and the recording that `herdlens demo replay` uses.
import { cpSync } from 'node:fs';

cpSync('fixtures/quickstart', 'dist/quickstart', { recursive: true });
