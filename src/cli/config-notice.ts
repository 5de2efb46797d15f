// Tells of mistakes in config.toml before a command or an agent starts.
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findHome, type Home } from '#server/config/home.ts';

/** `doctor` reports the mistakes itself. The others are run by a shell or an agent, so nobody would see them. */
const SILENT_COMMANDS = ['doctor', 'completion', 'complete', 'shell-init', 'statusline'];

let told: string[] = [];

/** Leaves out the mistakes that this command has printed already. A recorder finds some of the same ones. */
export function untold(notices: string[]): string[] {
  return notices.filter((text) => !told.includes(text));
}

/** Gives what it has printed. `findMistakes` loads every schema, which would slow each launch. So a file that was found clean is remembered. */
export async function tellConfigMistakes(
  command: string,
  findMistakes: (home: Home) => Promise<string[]>,
): Promise<string[]> {
  if (SILENT_COMMANDS.includes(command)) return [];
  try {
    const home = findHome();
    const memo = join(home.dataDir, 'config.stamp');
    const { ino, size, ctimeMs } = statSync(join(home.configDir, 'config.toml'));
    const stamp = `${ino} ${size} ${ctimeMs}`;
    if (existsSync(memo) && readFileSync(memo, 'utf8') === stamp) return [];
    told = await findMistakes(home);
    for (const text of told) console.error(`herdlens: ${text}`);
    if (told.length === 0) writeFileSync(memo, stamp, { mode: 0o600 });
  } catch {
    // There is no config file, or nowhere to keep the stamp.
  }
  return told;
}
