import type { CommandGroups } from '../command-table.ts';
import { CAPTURE_COMMANDS } from './capture/table.ts';
import { DASHBOARD_COMMANDS } from './dashboard/table.ts';
import { FILES_COMMANDS } from './files/table.ts';
import { FLEET_COMMANDS } from './fleet/table.ts';
import { KEEPER_COMMANDS } from './keeper/table.ts';
import { LEDGER_COMMANDS } from './ledger/table.ts';
import { LAUNCHER_COMMANDS } from './recording/launchers.ts';
import { RECORDING_COMMANDS } from './recording/table.ts';
import { REPLAY_COMMANDS } from './replay/table.ts';
import { SETUP_COMMANDS } from './setup/table.ts';
import { SHARE_COMMANDS } from './share/table.ts';
import { TEAMS_COMMANDS } from './teams/table.ts';

export const COMMAND_GROUPS: CommandGroups = {
  Record: { ...LAUNCHER_COMMANDS, ...CAPTURE_COMMANDS },
  Watch: { ...FLEET_COMMANDS, ...DASHBOARD_COMMANDS },
  'Look back': { ...RECORDING_COMMANDS, ...FILES_COMMANDS },
  Ledger: LEDGER_COMMANDS,
  Replay: REPLAY_COMMANDS,
  Share: { ...SHARE_COMMANDS, ...TEAMS_COMMANDS },
  Store: KEEPER_COMMANDS,
  'Set up': SETUP_COMMANDS,
};
