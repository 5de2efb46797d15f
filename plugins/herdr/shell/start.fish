# fish reads this after the user's own files.
set -l command $HERDLENS_START
set -e HERDLENS_START HERDLENS_SCRIPTS

# Hooks such as direnv's wait for the first prompt, and start-up files have no job control unless they ask for it.
emit fish_prompt
status job-control full
eval $command
status job-control interactive
