#!/bin/sh
# Installs SeaweedFS, the real S3 server that push and pull are tested against, from conda-forge.
set -eu
cd "$(dirname "$0")"
[ -x .seaweedfs/bin/weed ] || micromamba create --quiet --yes --prefix "$PWD/.seaweedfs" --override-channels -c conda-forge seaweedfs=4.18
