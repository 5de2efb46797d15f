# zsh reads this first, as ZDOTDIR points here. With that put back, it goes on to the user's own files.
if (( ${+HERDLENS_ZDOTDIR} )); then ZDOTDIR=$HERDLENS_ZDOTDIR; else unset ZDOTDIR; fi
__herdlens_command=$HERDLENS_START
unset HERDLENS_START HERDLENS_ZDOTDIR
[[ -r ${ZDOTDIR-$HOME}/.zshenv ]] && source "${ZDOTDIR-$HOME}/.zshenv"

# At the first prompt: by then the user's files have set up the line editor, and hooks such as direnv's have run.
__herdlens_arm() {
  add-zsh-hook -d precmd __herdlens_arm
  add-zle-hook-widget line-init __herdlens_start
}
__herdlens_start() {
  add-zle-hook-widget -d line-init __herdlens_start
  BUFFER=$__herdlens_command
  unset __herdlens_command
  zle .accept-line
}
autoload -Uz add-zsh-hook add-zle-hook-widget
add-zsh-hook precmd __herdlens_arm
