#!/bin/sh
# Builds each earlier release, and the last commit, as test/herdr/COMMIT.tgz. It runs before the tests, which have no
# network: they install from what this leaves in npm's cache.
set -eu
cd "${0%/*}/../.."
rm -f test/herdr/HEAD.tgz
for commit in 7a1af8d 3074779 e720798 6aa7630 HEAD; do
  [ -f "test/herdr/$commit.tgz" ] && continue
  folder=$(mktemp -d)
  git archive "$commit" | tar -x -C "$folder"
  tarball=$(cd "$folder" && npm pack --silent)
  # An install without a lock file asks the registry for more than `npm ci` does.
  npm install --silent --no-audit --prefer-offline --ignore-scripts --global --prefix "$folder/prefix" "$folder/$tarball"
  mv "$folder/$tarball" "test/herdr/$commit.tgz"
  rm -rf "$folder"
done
