// Takes an agent through a recording's prompts, one start of it for each.
import { GO_ON, type Player } from '../../../server/replay/player.ts';
import { mainTakes, type Recording, type Take } from '../../../server/replay/recording.ts';
import { callsOf } from '../../../server/replay/tool-calls.ts';
import type { Cue, Harness } from './harnesses/harness.ts';
import { settingsOf, wasInteractive } from './harnesses/harnesses.ts';
import type { Stage } from './stage.ts';

export function unattendedSettings(recording: Recording, harness: Harness): string[] {
  const settings = settingsOf(recording, harness);
  const tools = [...new Set(callsOf(recording.takes).map(({ name }) => name))];
  return wasInteractive(recording) ? harness.unattended(settings, tools) : settings;
}

export function cueFor(recording: Recording, harness: Harness, stage: Stage, take: Take | undefined): Cue {
  const settings = unattendedSettings(recording, harness).map(stage.toActual.text);
  const continues = take !== undefined && take !== mainTakes(recording)[0];
  return harness.headless(settings, stage.toActual.text(take?.ask.typed ?? GO_ON), continues);
}

/** The next turn, if it is one that an agent does not get to by itself. */
export function nextPrompt(player: Player): Take | undefined {
  const next = player.unused().find(({ ask }) => ask.lane.kind === 'main');
  return next && (next.ask.typed !== null || next.ask.results.length === 0) ? next : undefined;
}
