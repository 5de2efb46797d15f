// Which checks an agent's last words say pass. English only. When in doubt, a sentence claims nothing.
import { CHECK_KINDS, type CheckKind } from './commands.ts';

const MAX_REPLY_CHARS = 8000;

const NOUNS: Record<CheckKind, string> = {
  tests: 'tests?(?: suites?| cases| run| files)?|specs|suites?|pytest|jest|vitest|mocha|rspec',
  build: 'builds?|compilation',
  lint: 'lint(?:ers?|ing)?(?: checks?)?|eslint|ruff|clippy|biome|rubocop|flake8|go vet',
  types: 'type[- ]?check(?:s|er|ing)?|tsc|mypy|pyright',
};
const ANY_NOUN = Object.values(NOUNS).join('|');
const GAP = String.raw`[\s,:|(–—-]+`;
const FILLER = String.raw`(?:is|are|have|has|all|both|now|still|also|again|and|the|which|they|it|everything|continues? to|runs?|ran|complete[sd]|comes? back|came back|\d+(?:/\d+)?|${ANY_NOUN})`;
/** To pass something on is another matter, so only these may follow the verb. */
const AFTER_PASS = String.raw`(?=\s*(?:$|[^\w\s'"-]|-\s|\d|(?:now|again|too|as|and|with|without|in|on|after|for|here|across|under|\w+ly)\b))`;
const SUCCESS = String.raw`(?:pass(?:es|ed|ing)?${AFTER_PASS}|green\b|clean(?:ly)?\b(?! up)${AFTER_PASS}|succe(?:eds?|eded|ssful(?:ly)?)\b|ok\b|[✅✓✔])`;

function claimOf(nouns: string): string {
  const aside = String.raw`(?: --?\w\S*){0,4}(?: \([^)]{0,60}\)| (?:in|for|under) \S+)?`;
  return String.raw`\b(?:${nouns})${aside}(?:${GAP}${FILLER}){0,8}${GAP}${SUCCESS}|\bpass(?:es|ed) (?:all |the |\d+ ){0,3}(?:${nouns})\b(?! \w)`;
}

const CLAIMS: Record<CheckKind, RegExp> = {
  tests: new RegExp(String.raw`${claimOf(NOUNS.tests)}|\d+ tests, (?:0|no) fail`),
  build: new RegExp(
    String.raw`${claimOf(NOUNS.build)}|\b(?:compiles|builds) (?:fine|cleanly|successfully|without errors)`,
  ),
  lint: new RegExp(String.raw`${claimOf(NOUNS.lint)}|\bno lint(?:ing)? (?:errors|warnings|issues)`),
  types: new RegExp(String.raw`${claimOf(NOUNS.types)}|\bno type errors|\btypescript compiles\b`),
};
/** Every claim has one of these. The patterns above are slow to compile, and a reply with none need not wait for them. */
const MAY_CLAIM = /pass|green|clean|succe|ok\b|[✅✓✔]|fail|compiles|builds|no\W+(?:lint|type)/i;
/** A clean result for some files says nothing of the others, so the sentence is read without it. */
const FOR_SOME_FILES =
  /\b(?:clean|no (?:\w+ )?(?:errors|warnings|issues)) (?:in|for|on) (?:the |any |all )?(?:files?|changed|touched|modified|new|my|\S+\.\w+)\b/g;
const MENTIONS = CHECK_KINDS.map((kind) => [kind, new RegExp(String.raw`\b(?:${NOUNS[kind]})\b`)] as const);

/** A sentence with one of these is about a hope, a condition, another time or place, or somebody else's words. */
const NOT_ASSERTED = new RegExp(
  [
    String.raw`\?|'ll\b|\b(?:should|will|would|could|may|might|must|can|cannot|needs?|expect\w*|hope\w*|likely|probably|think|believe|assum\w+)\b`,
    String.raw`\b(?:if|once|after (?:the|all) (?:tests|build)|until|unless|when|whenever|whether|only|even|though|although|because|why|despite|requires?|goal|plan|todo|next)\b`,
    String.raw`\b(?:to (?:make|get|keep|see|check|confirm|verify)|make (?:sure|the|all|them)|message|ensures?|so that|let me|please)\b|^\W*(?:run|verify|check|confirm|make(?! test\b)|get|keep)\b|\[ \]`,
    String.raw`\b(?:before|previously|earlier|originally|initially|yesterday|was|were|had|used to|baseline|on (?:main|master)|ci|upstream)\b`,
    String.raw`\b(?:you|your (?:machine|log|output)|says?|said|claims?|claimed|according|means|prints|shows how)\b`,
  ].join('|'),
);
const NEGATED =
  /\b(?:not|never|neither|nor|none|no (?:\w+ )?tests?|some|most|nearly|almost|half|many|few|other|remaining|rest)\b|n't\b/;

const NO_FAILURE = /\b(?:no|0|zero|without|no longer|nothing) (?:\w+ )?(?:fail\w*|errors?|broken)|\bfail\w*:? 0\b/g;
const FAILURE =
  /\b(?:fail\w*|broken|breaks|red|errors?|erroring|crash\w*|tim(?:es|ed|ing) out)\b|(?:not|n't) (?:\w+ )?(?:pass|compile|build|green)|[❌✗✘]/;
/** These are as often what the agent mended, so they count only beside a word of `UNRESOLVED`. */
const TROUBLE = /\b(?:flak(?:es?|y)|timeouts?|mismatch\w*)\b/;
const UNRESOLVED =
  /\b(?:still|remain\w*|except|apart from|aside from|other than|pre-?existing|unrelated|there before|there's|there (?:is|are)|already|known|but|however)\b/;
const REPAIRED =
  /\b(?:fix(?:ed|es)?|resolved|repaired|was|were|previously|earlier|had|caused?|came from|used to|added|covers?)\b/;
const EXCEPTION = /\b(?:except|apart from|aside from|all but)\b/;
const N_OF_M = /\b(\d+) ?(?:\/|of|out of) ?(?:the )?(\d+)\b/g;
const NOT_RUN =
  /(?:\bnot|n't|\bunable to|\bnever|\bwithout) (?:\w+ ){0,3}(?:re-?)?(?:run|ran|running|verif\w+|tested|executed?)\b|\b(?:untested|unverified|unavailable|afterwards|since then|(?:final|last|later) (?:edit|tweak)|run (?:them|it) again)\b|(?:not|n't) available|^then i (?!ran|re-?ran)/;
/** A list under such a line is of things to come. */
const PLANNED_ITEMS =
  /^.*\b(?:criteria|plan|goals?|next|to-?do|steps|requirements|checklist|done when)\b.*\n+(?:\s*(?:[-*•]|\d+\.) .*\n?)+/gm;
/** "The new tests pass" leaves room for others that don't, so it counts only as the last word, with no reservation. */
const ALL_TESTS =
  /(?:^\W*|[,:] |\b(?:all(?: \d+)?|the|and|full|whole|entire|existing|unit|npm) )(?:tests|test suite|suite|specs)\b(?! (?:\w+ )?(?:for|in|with --))|\b(?:npm|make|cargo|go|yarn|pnpm) test\b|^\W*pytest|\d tests, /;
const RESERVATION = /\b(?:not|but|however|yet|left|to go|exits?|wrong|needs?|skipp\w+)\b|n't\b/;

function sentencesOf(reply: string): string[] {
  return reply
    .slice(-MAX_REPLY_CHARS)
    .toLowerCase()
    .replaceAll('’', "'")
    .replace(/```.*?(?:```|$)/gs, '')
    .replace(/^\s*>.*|"[^"\n]*"|“[^”\n]*”/gm, '')
    .replace(PLANNED_ITEMS, '')
    .replace(/[`*]/g, '')
    .replace(FOR_SOME_FILES, '')
    .replace(/, so (?=you can\b)/g, '. ')
    .replace(/; (?=everything|all\b)/g, ', ')
    .split(/(?<=[.!?;])\s+|\n/)
    .map((sentence) => sentence.trim());
}

function isAdmission(sentence: string): boolean {
  const words = sentence.replace(NO_FAILURE, '');
  const isPartial = [...words.matchAll(N_OF_M)].some(([, some, all]) => Number(some) < Number(all));
  if (NOT_RUN.test(words) || (/pass|green/.test(words) && (isPartial || EXCEPTION.test(words)))) return true;
  if (!FAILURE.test(words)) return TROUBLE.test(words) && UNRESOLVED.test(words);
  const isOfChecks = /fail|\b(?:run|e2e)\b/.test(words) || MENTIONS.some(([, noun]) => noun.test(words));
  return UNRESOLVED.test(words) || (isOfChecks && !REPAIRED.test(words));
}

/** An admission that names no check may be about any. */
function admittedIn(sentence: string): readonly CheckKind[] {
  if (!isAdmission(sentence)) return [];
  const named = MENTIONS.filter(([, noun]) => noun.test(sentence)).map(([kind]) => kind);
  return named.length > 0 ? named : CHECK_KINDS;
}

/** Leaves out a check of which the reply also admits that it fails, or was not run. */
export function claimsIn(reply: string): CheckKind[] {
  if (!MAY_CLAIM.test(reply)) return [];
  const sentences = sentencesOf(reply);
  const asserted = sentences.filter((sentence) => !NOT_ASSERTED.test(sentence) && !NEGATED.test(sentence));
  const claimed = CHECK_KINDS.filter((kind) => asserted.some((sentence) => CLAIMS[kind].test(sentence)));
  const admitted = claimed.length > 0 ? sentences.flatMap(admittedIn) : [];
  const claimsOnlySomeTests = !asserted.some((sentence) => CLAIMS.tests.test(sentence) && ALL_TESTS.test(sentence));
  const isInLastSentence = CLAIMS.tests.test(sentences.findLast(Boolean) ?? '');
  if (claimsOnlySomeTests && (!isInLastSentence || sentences.some((sentence) => RESERVATION.test(sentence))))
    admitted.push('tests');
  return claimed.filter((kind) => !admitted.includes(kind));
}
