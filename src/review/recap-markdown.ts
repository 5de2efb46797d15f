// A recap for a stand-up or a pull request.
import { formatSpend } from '#server/model/cost.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { oneLine } from '#server/model/format.ts';
import { plainReply } from '#server/model/plain-reply.ts';
import { formatFiles, promptLine, promptName, takenBackWord, type UserPrompt } from '#server/model/prompt.ts';
import { headlineOf, type Recap, type RecapRun, whereOf } from '#server/model/recap.ts';
import { escapeMarkdown } from '#src/terminal/markdown.ts';

const LONGEST_REPLY = 600;
const OUTCOMES = { answered: '', running: 'still running', interrupted: 'interrupted', error: 'stopped by an error' };

function describeTests({ tests }: UserPrompt): string | null {
  return (
    tests &&
    `${escapeMarkdown(tests.command, 60)} ${tests.passed === null ? 'ran' : tests.passed ? 'passed' : 'failed'}`
  );
}

function promptItem(prompt: UserPrompt): string[] {
  const { n, text, reply, outcome, unverified } = prompt;
  const facts = joinFacts(formatFiles(prompt), describeTests(prompt), formatSpend(prompt), OUTCOMES[outcome]);
  const takenBack = takenBackWord(prompt);
  return [
    `- **${promptName(n)}** ${takenBack ? `**(${takenBack})** ` : ''}${escapeMarkdown(promptLine(text))}`,
    ...(unverified ? [`  - **Unverified:** ${escapeMarkdown(unverified, 400)}`] : []),
    ...(reply ? [`  - “${escapeMarkdown(plainReply(reply), LONGEST_REPLY)}”`] : []),
    `  - ${facts}`,
    ...(prompt.filesCaveat ? [`  - ${prompt.filesCaveat}`] : []),
  ];
}

function runSection(run: RecapRun): string[] {
  return [
    '',
    `### ${escapeMarkdown(joinFacts(oneLine(run.name, 60), run.agent, whereOf(run)))}`,
    '',
    ...run.warnings.map((warning) => `- **Needs a look:** ${escapeMarkdown(warning, 400)}`),
    ...run.prompts.flatMap(promptItem),
  ];
}

export function recapMarkdown(recap: Recap): string[] {
  return recap.runs.length === 0 ? ['Nothing new.'] : [`## ${headlineOf(recap)}`, ...recap.runs.flatMap(runSection)];
}
