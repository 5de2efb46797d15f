// The commands that send a run to a team's bucket or gateway, and fetch one from it.
import { Command } from 'commander';
import { findHome } from '#server/config/home.ts';
import { formatBytes, formatTurns, plural } from '#server/model/format.ts';
import { withStore } from '#server/store/with-store.ts';
import { type Pulled, pull } from '#src/teams/pull.ts';
import { type Packed, push } from '#src/teams/push.ts';
import { notice, report } from '#src/terminal/output.ts';
import { examples, runArgument } from '../../arguments.ts';
import { onRun } from '../../on-run.ts';
import { bucketOption, type DestinationFlags, gatewayOption } from './destination.ts';

function announce({ runId, remote, files, bytes, fs, secrets }: Packed): void {
  notice(
    `Sending ${runId} to ${remote}: ${plural(files, 'file')}, ${formatBytes(bytes)}, ${fs ? 'with' : 'no'} snapshots.`,
  );
  if (fs) notice('Snapshots are your files as they were: they were scanned for secrets, but are not redacted.');
  if (secrets.length > 0) notice(`It seems to hold secrets (${secrets.map(({ rule }) => rule).join(', ')}).`);
}

const pushCommand = new Command('push')
  .description("send a run to your team's bucket or gateway")
  .addArgument(runArgument())
  .addOption(bucketOption())
  .addOption(gatewayOption())
  .option('--fs', 'send its file snapshots too, which are not redacted')
  .option('--force', 'send it even if it seems to hold secrets')
  .addHelpText('after', examples('push --bucket s3://team-runs', 'push last --fs'))
  .action(async (reference: string, flags: DestinationFlags & { fs?: boolean; force?: boolean }) => {
    const options = { ...flags, env: process.env, onPacked: announce };
    report(flags, await onRun(reference, (store, run) => push(store, run, options)), ({ runId, replaced }) => [
      `Pushed ${runId}${replaced ? ', in place of an earlier copy' : ''}. Others get it with \`herdlens pull ${runId}\`.`,
    ]);
  });

function renderPull({ runId, turns, turnsWithUsage, replaced, truncated, integrity, skipped }: Pulled): string[] {
  const replacing = replaced ? ', in place of the stored copy' : '';
  return [
    `Pulled ${runId}, with ${formatTurns(turnsWithUsage, turns)}${replacing}. See it with \`herdlens show ${runId}\`.`,
    ...(truncated ? ['The gateway kept only a part of this run, so a replay may stop early.'] : []),
    ...(integrity === 'unsealed' ? ['It has no digest, so it could not be verified.'] : []),
    ...(skipped > 0 ? [`${plural(skipped, 'line')} of it could not be read.`] : []),
  ];
}

const pullCommand = new Command('pull')
  .description("fetch a run from your team's bucket or gateway")
  .argument('<run>', 'a whole run id, as `list --remote` shows it')
  .addOption(bucketOption())
  .addOption(gatewayOption())
  .option('--force', 'replace a stored run with the same id')
  .addHelpText('after', examples('pull run_9f2c14a03b71', 'pull run_9f2c14a03b71 --bucket s3://team-runs --force'))
  .action(async (runId: string, flags: DestinationFlags & { force?: boolean }) => {
    const options = { ...flags, env: process.env, cwd: process.cwd() };
    report(flags, await withStore(findHome(), (store) => pull(store, runId.trim(), options)), renderPull);
  });

export const COMMANDS = { push: pushCommand, pull: pullCommand };
