import { serveLauncher } from '../src/runs/recorder/process.ts';

serveLauncher();
