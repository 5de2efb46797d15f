#!/bin/sh
# Builds each earlier release from its commit, as test/herdr/COMMIT.tgz. The tests have no network, so this runs before them.
set -eu
cd "${0%/*}/../.."
for commit in 7a1af8d 3074779; do
  [ -f "test/herdr/$commit.tgz" ] && continue
  folder=$(mktemp -d)
  git archive "$commit" | tar -x -C "$folder"
  tarball=$(cd "$folder" && npm pack --silent)
  mv "$folder/$tarball" "test/herdr/$commit.tgz"
  rm -rf "$folder"
done
