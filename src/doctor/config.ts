import { existsSync } from 'node:fs';
import { configPath } from '../../server/config/config.ts';
import type { Home } from '../../server/config/home.ts';
import { dashboardSettings } from '../../server/hub/settings.ts';
import { loadPrices } from '../../server/pricing/prices.ts';
import { recordingSettings } from '../../server/recording/settings.ts';
import { retentionSettings } from '../../server/retention/settings.ts';
import { readBudget, readThresholds } from '../../server/signals/settings.ts';
import { transcriptSettings } from '../../server/transcripts/files.ts';
import { listAdapters } from '../agents/adapters.ts';
import { snapshotSettings } from '../capture/snapshots/settings.ts';
import { readProfiles } from '../setup/profiles.ts';
import { otlpSettings, remoteSettings } from '../teams/settings.ts';
import { type Finding, ok } from './check.ts';

/** Throws for a bad key, which it names with its line. */
export type SectionReader = (home: Home) => unknown;

const READERS: SectionReader[] = [
  recordingSettings,
  snapshotSettings,
  loadPrices,
  transcriptSettings,
  retentionSettings,
  readThresholds,
  readBudget,
  readProfiles,
  listAdapters,
  dashboardSettings,
  remoteSettings,
  otlpSettings,
];

export function checkConfig(home: Home, moreReaders: SectionReader[]): Finding {
  for (const read of [...READERS, ...moreReaders]) read(home);
  const path = configPath(home);
  return ok(existsSync(path) ? path : `the defaults, as there is no ${path}`);
}
