// Turns a recorded run into a case.
import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import { HerdlensError } from '#server/model/error.ts';
import { oneLine } from '#server/model/format.ts';
import { type Position, promptName } from '#server/model/prompt.ts';
import { checkpointOf } from '#server/prompts/position.ts';
import { listCheckpoints, type RunFiles, requireFiles } from '#server/snapshots/checkpoints.ts';
import { git, gitFields } from '#server/snapshots/git.ts';
import { snapshotStoreOf } from '#server/snapshots/snapshot-store.ts';
import { pathMap } from '#server/wire/rewrite/paths.ts';
import { mainTurns } from '../player/recording.ts';
import { callsOf } from '../player/tool-calls.ts';
import { instructionMatcher } from '../rerun/instruction-paths.ts';
import { promptsFrom } from '../rerun/prompt-list.ts';
import { settingsOf } from '../rerun/recorded-agent.ts';
import { withWorkspace } from '../rerun/workspace.ts';
import { type RerunContext, type RerunOptions, withRecording } from '../with-recording.ts';
import { CHECKS_FOLDER, casePath, PROJECT_MARK, writeCase } from './case-file.ts';
import { findCommit, requireCheckout, requireCommit } from './commits.ts';
import { type Uncommitted, uncommittedIn } from './uncommitted.ts';

export interface AddOptions extends Pick<RerunOptions, 'home' | 'cwd' | 'env' | 'run' | 'confirm'> {
  name: string;
  /** A shell command that exits with 0 where the job was done well. */
  verify: string;
  /** The first prompt of the case: the run's first, unless given. */
  from?: Position;
}

export interface AddedCase {
  name: string;
  path: string;
  /** As the case has them. A program has none. */
  prompts: string[];
  /** What the case lacks of the run. */
  notes: string[];
}

const WITHOUT_PAST = 'The case starts a new conversation. If its first prompt leans on an earlier one, reword it.';

type Context = RerunContext<AddOptions>;

/** A case starts where a prompt arrived, since it has no recorded conversation to go on with. */
function startOf({ store, recording, options: { from } }: Context, files: RunFiles): { tree: string; seq: number } {
  const { run, driver } = recording;
  if (from === undefined) return { tree: files.first.tree, seq: 0 };
  if (!driver) {
    throw new HerdlensError('usage', `${run.id} is of a program, which can only run from its start. Leave out --from.`);
  }
  const checkpoint = checkpointOf(store, run, from);
  const found = listCheckpoints(store, run).checkpoints.find(({ seq }) => seq === checkpoint.seq);
  if (found?.startsPrompt) return checkpoint;
  const example = promptName(found?.prompt ?? 1);
  throw new HerdlensError('usage', `No prompt arrived at ${from}. A case starts at one, as with --from ${example}.`);
}

/** A good run may need tools that the recorded one never used, such as the shell that runs the tests. */
function argsOf({ recording }: Context): string[] {
  const { driver, args, turns } = recording;
  if (!driver) return args;
  const tools = new Set([...(driver.usualTools ?? []), ...callsOf(turns).map(({ name }) => name)]);
  return driver.unattended(settingsOf(recording, driver), [...tools]);
}

function uncommittedAt(context: Context, tree: string, commit: string): Promise<Uncommitted> {
  const { store, recording } = context;
  return withWorkspace(context, { tree }, async ({ root, relinked }) => {
    if ((await findCommit(root, 'HEAD')) !== commit) {
      const message = `${recording.run.id} was recorded in a repository that no longer has its commit, ${commit}.`;
      throw new HerdlensError('no-such-commit', `${message} Record the run again here.`);
    }
    const isInstruction = await instructionMatcher();
    const list = ['ls-tree', '-r', '-z', '--name-only'];
    // The workspace also has dependencies, which git may not be told to ignore.
    const known = new Set([
      ...(await gitFields(snapshotStoreOf(store.home, recording.run), [...list, tree])),
      ...(await gitFields({ workTree: root }, [...list, commit])),
    ]);
    const isCode = (path: string): boolean =>
      known.has(path) && !isInstruction(path) && !path.startsWith(`${CHECKS_FOLDER}/`) && !relinked.includes(path);
    return uncommittedIn(root, isCode, recording.redact);
  });
}

async function notesOn(checkout: string, commit: string, written: string, leftOut: string[]): Promise<string[]> {
  const repo = { workTree: checkout };
  const branches = await git(repo, ['for-each-ref', '--count=1', '--contains', commit, 'refs/remotes']);
  const isIgnored = await git({ ...repo, env: { GIT_LITERAL_PATHSPECS: '0' } }, [
    'check-ignore',
    `${CHECKS_FOLDER}/case.toml`,
  ]).catch(() => '');
  const notes = [
    written.includes('<secret:') && 'Secrets were replaced with placeholders. Edit the case if it needs them.',
    leftOut.length > 0 &&
      `The patch lacks the changes to ${oneLine(leftOut.join(', '))}. It holds no binary file, no line with a committed secret, and nothing of a submodule.`,
    !branches && `Commit ${commit.slice(0, 8)} is not pushed yet. Other clones need it to run this case.`,
    isIgnored && `git ignores ${CHECKS_FOLDER}, so the case will not be committed until you change that.`,
  ];
  return notes.flatMap((note) => note || []);
}

export async function addCheck(given: AddOptions): Promise<AddedCase> {
  const { name, verify } = given;
  const checkout = requireCheckout(given.cwd);
  const path = casePath(checkout, name);
  const added = await withRecording(given, async (context) => {
    const { store, recording } = context;
    const { run, driver, redact } = recording;
    const files = requireFiles(store, run);
    if (!files.head) {
      throw new HerdlensError('no-such-commit', `${run.id} did not start from a git commit, and a case needs one.`);
    }
    const subject = `${run.id} started from commit ${files.head.commit}`;
    const commit = await requireCommit(checkout, files.head.commit, subject, "Run this in that run's project.");
    const { tree, seq } = startOf(context, files);
    const prompts = promptsFrom(context, seq);
    if (driver && prompts.length === 0) throw new HerdlensError('no-such-prompt', `${run.id} has no prompts at all.`);
    if (existsSync(path) && !(await given.confirm?.(`${path} exists. Replace it?`, true))) {
      throw new HerdlensError('declined', `${path} was left as it is. Choose another --name.`);
    }

    const roots = pathMap([files.root, run.checkout, checkout].map((root) => [root, PROJECT_MARK] as const));
    const portable = (text: string): string => redact(roots.text(text));
    const { patch, leftOut } = await uncommittedAt(context, tree, commit);
    const fields = {
      agent: run.agent,
      args: argsOf(context).map(portable),
      commit,
      branch: files.head.branch ?? undefined,
      folder: relative(files.root, run.cwd) || undefined,
      verify: portable(verify),
      prompts: prompts.map(portable),
    };
    writeCase(checkout, name, fields, patch);
    const notes = await notesOn(checkout, commit, JSON.stringify(fields) + patch, leftOut);
    const hadPast = driver && mainTurns(recording).find(({ turn }) => turn.seq >= seq)?.request.lastReply;
    return { prompts: fields.prompts, notes: hadPast ? [...notes, WITHOUT_PAST] : notes };
  });
  return { name, path, ...added };
}
