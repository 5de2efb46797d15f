import { serveLauncher } from '../src/runs/recorder/process.ts';

serveLauncher().finally(() => process.exit());
