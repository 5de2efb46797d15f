import { existsSync } from 'node:fs';
import { Argument, Command } from 'commander';
import { findHome } from '#server/config/home.ts';
import { storePath } from '#server/store/store.ts';
import { withStore } from '#server/store/with-store.ts';
import { type CommonFlags, report } from '#src/terminal/output.ts';
import { STORED_VALUES, type StoredValues } from '../../completion/outline.ts';
import { storedWords } from '../../completion/values.ts';

export const command = new Command('complete')
  .description('print runs or prompts for a shell to offer (the completion scripts run this)')
  .addArgument(new Argument('<kind>').choices(STORED_VALUES))
  .argument('[typed...]', 'the words of the command line so far, after --')
  .action(async (kind: StoredValues, typed: string[], flags: CommonFlags) => {
    const home = findHome();
    // A Tab must be quick, so no transcript is read, and no store is made.
    const words = existsSync(storePath(home))
      ? await withStore(home, (store) => storedWords(store, kind, typed, process.cwd()))
      : [];
    report(flags, { words }, () => words.map(({ word, description }) => `${word}\t${description}`));
  });
