// Each script finds the current command from the typed words, then offers its subcommands, flags or values.
import { shellQuote } from '#server/model/format.ts';
import type { Shell } from '#src/setup/shell-init.ts';
import type { CommandOutline, Flag, StoredValues, Word } from './outline.ts';

const ASK_STORE = `herdlens complete $stored -- "\${typed[@]}" 2>/dev/null`;

function flagWords({ flags }: CommandOutline): Word[] {
  return flags.flatMap(({ names, description }) => names.map((word) => ({ word, description })));
}

/** The body that bash and zsh share. It sets `offers` or `stored` from `typed` (an array), `previous` and `current`. */
function chooseOffers(commands: CommandOutline[], show: (word: Word) => string): string {
  const arm = (patterns: string[], words: Word[], stored?: StoredValues): string =>
    `    ${patterns.join('|')}) ${stored ? `stored=${stored}` : `offers=(${shellQuote(...words.map(show))})`} ;;`;
  const valueArms = commands.flatMap(({ name, flags }) =>
    flags.flatMap(({ names, values, stored }) => {
      const patterns = names.map((flag) => `'${name}:${flag}:'*`);
      const words = values?.map((word) => ({ word, description: '' }));
      return words ? arm(patterns, words, stored) : [];
    }),
  );
  const commandArms = commands.flatMap((command) => {
    const { name, words, stored } = command;
    const operands = words.length > 0 || stored ? [arm([`'${name}:'*`], words, stored)] : [];
    return [arm([`'${name}:'*:-*`], flagWords(command)), ...operands];
  });
  return `  local place=herdlens word stored
  local -a offers
  for word in "\${typed[@]}"; do
    case "$place $word" in
      *' --') place=agent ;;
      ${commands.map(({ name }) => `'${name}'`).join('|')}) place="$place $word" ;;
    esac
  done
  case "$place:$previous:$current" in
${[...valueArms, ...commandArms].join('\n')}
  esac`;
}

function bash(commands: CommandOutline[]): string {
  return `_herdlens() {
  local current=$2 previous=$3 typed=("\${COMP_WORDS[@]:1:COMP_CWORD-1}")
${chooseOffers(commands, ({ word }) => word)}
  [[ $stored ]] && offers=($(${ASK_STORE} | cut -f1))
  COMPREPLY=($(compgen -W "\${offers[*]}" -- "$current"))
}
complete -o default -F _herdlens herdlens`;
}

function zsh(commands: CommandOutline[]): string {
  return `#compdef herdlens
_herdlens() {
  local current=$words[CURRENT] previous=$words[CURRENT-1] typed=("\${(@)words[2,CURRENT-1]}")
${chooseOffers(commands, ({ word, description }) => (description ? `${word}:${description}` : word))}
  [[ -n $stored ]] && offers=(\${(f)"$(${ASK_STORE} | tr '\\t' :)"})
  if (( $#offers )); then _describe herdlens offers; else _files; fi
}
# From a file on $fpath this is the function's first call. Otherwise it was sourced.
if [[ $funcstack[1] == _herdlens ]]; then _herdlens "$@"; else compdef _herdlens herdlens; fi`;
}

function fishStored(stored: StoredValues): string {
  return `(herdlens complete ${stored} -- (commandline -opc) 2>/dev/null)`;
}

function fishFlag({ names, description, values, stored }: Flag): string[] {
  const spellings = names.flatMap((name) => (name.startsWith('--') ? ['-l', name.slice(2)] : ['-s', name.slice(1)]));
  const offers = stored ? fishStored(stored) : values?.join(' ');
  const value = offers === undefined ? [] : offers ? ['-x', '-a', offers] : ['-r'];
  return [...spellings, ...value, '-d', description];
}

function fish(commands: CommandOutline[]): string {
  const rules = commands.flatMap(({ name, words, flags, stored }) =>
    [
      ...words.map(({ word, description }) => ['-f', '-a', word, '-d', description]),
      ...(stored ? [['-f', '-a', fishStored(stored)]] : []),
      ...flags.map(fishFlag),
    ].map((rule) => shellQuote('complete', '-c', 'herdlens', '-n', `__herdlens_at "${name}"`, ...rule)),
  );
  return `function __herdlens_at
  set -l place herdlens
  for word in (commandline -opc)[2..-1]
    test "$word" = --; and return 1
    contains -- "$place $word" ${shellQuote(...commands.map(({ name }) => name))}; and set place "$place $word"
  end
  test $place = $argv[1]
end
${rules.join('\n')}`;
}

export const COMPLETION_SCRIPTS: Record<Shell, (commands: CommandOutline[]) => string> = { bash, zsh, fish };
