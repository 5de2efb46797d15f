# bash reads this in place of ~/.bashrc. A true login shell would ignore it, so it reads a login's files itself.
__herdlens_command=$HERDLENS_START
unset HERDLENS_START

[ -r /etc/profile ] && . /etc/profile
for __herdlens_profile in ~/.bash_profile ~/.bash_login ~/.profile; do
  [ -r "$__herdlens_profile" ] && { . "$__herdlens_profile"; break; }
done
# Most profiles read it themselves.
[ -r ~/.bashrc ] && ! command grep -qs '^[^#]*bashrc' "$__herdlens_profile" && . ~/.bashrc
unset __herdlens_profile

# At the first prompt: job control is on by then, and hooks such as direnv's have run.
__herdlens_start() {
  local status=$? command=${__herdlens_command-}
  unset __herdlens_command
  [ -n "$command" ] || return "$status"
  history -s "$command"
  eval "$command"
}
PROMPT_COMMAND+=$'\n__herdlens_start'
