import { tuneEngineForRecording } from '../src/runs/recorder/engine.ts';
import { serveLauncher } from '../src/runs/recorder/process.ts';

tuneEngineForRecording();
serveLauncher().finally(() => process.exit());
