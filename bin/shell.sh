#!/bin/sh
# Starts the user's interactive login shell, so that a command gets the keys, gateway and PATH that their rc files set.
#   shell.sh                The shell runs $HERDLENS_START as if it had been typed, and stays open.
#   shell.sh --run COMMAND  The shell runs COMMAND, and ends.
scripts=${0%/*}/../dist/shell
shell=${SHELL:-/bin/sh}

if [ "$1" = --run ]; then
  case ${shell##*/} in
    bash) exec "$shell" --rcfile "$scripts/start.bash" -i -c "$2" ;;
    *) exec "$shell" -l -i -c "$2" ;;
  esac
fi

# Not `-c 'COMMAND; exec $SHELL'`: after Ctrl-Z, the second shell would know of no job for `fg` to bring back.
case ${shell##*/} in
  bash) exec "$shell" --rcfile "$scripts/start.bash" -i ;;
  zsh) exec env ${ZDOTDIR+"HERDLENS_ZDOTDIR=$ZDOTDIR"} ZDOTDIR="$scripts" "$shell" -l -i ;;
  fish) exec env HERDLENS_SCRIPTS="$scripts" "$shell" -l -i -C 'source $HERDLENS_SCRIPTS/start.fish' ;;
esac
command=$HERDLENS_START
unset HERDLENS_START
trap : INT QUIT
"$shell" -l -i -c "$command"
exec "$shell" -l
