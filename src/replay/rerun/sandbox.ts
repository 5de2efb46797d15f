import type { Sandbox } from '#server/agents/rerun-driver.ts';
import { messagesOf } from '../player/history.ts';
import { mainTurns } from '../player/recording.ts';
import type { RerunContext } from '../with-recording.ts';
import { usersConfigFolder } from './agent-folder.ts';
import { wasInteractive } from './recorded-agent.ts';

/** Fits an agent's settings to what it may write on this machine. */
export function inSandbox({ recording, options }: RerunContext, settings = recording.args): Sandbox {
  const { driver, run, foreign: isForeign } = recording;
  if (!driver?.sandbox) return { settings };
  const turns = mainTurns(recording);
  const messages = [turns[0], turns.at(-1)].flatMap((turn) => (turn ? messagesOf(turn.request.history) : []));
  const folder = usersConfigFolder(driver.folder, run, options.env);
  return driver.sandbox({
    settings,
    messages,
    folder,
    isForeign,
    isInPlace: options.inPlace === true,
    wasInteractive: wasInteractive(recording),
  });
}
