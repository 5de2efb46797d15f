#!/bin/sh
# Runs a command in a network namespace that has only loopback, so that no real agent can reach its vendor.
for unshare in 'unshare --net' 'unshare --net --map-root-user'; do
  if $unshare ip link set lo up 2>/dev/null; then
    exec $unshare sh -c 'ip link set lo up && exec "$@"' sh "$@"
  fi
done
echo 'No network namespace can be had here: running with the usual network and fake keys.' >&2
exec "$@"
