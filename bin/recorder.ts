import { nameProcess } from '#server/config/process-name.ts';
import { collectWhenIdle } from '#server/recording/idle-collector.ts';
import { serveLauncher } from '#src/record/recorder/process.ts';
import { setRecorderV8Flags } from '#src/record/recorder/v8-flags.ts';

nameProcess('herdlens-recorder');
setRecorderV8Flags();
collectWhenIdle();
serveLauncher().finally(() => process.exit());
