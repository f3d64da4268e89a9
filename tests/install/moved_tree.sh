#!/usr/bin/env bash
# usage: moved_tree.sh BUILD_DIR
set -euo pipefail
# shellcheck source=tests/install/main_job.sh
source "$(dirname "$(readlink -f "$0")")/main_job.sh"

cmake --install "$1" --prefix "$work/first" >/dev/null
mv "$work/first" "$work/moved"
tree=$work/moved
for file in share/man/man1/prof.1 share/bash-completion/completions/prof share/zsh/site-functions/_prof \
  share/fish/vendor_completions.d/prof.fish share/doc/prof/docs/install.md; do
  [[ -s $tree/$file ]] || fail "$file is not installed"
done
echo '#include <prof.h>' | cc -fsyntax-only -I "$tree/include" -x c -

main_job "$tree/bin/prof" "$tree/lib/libprof.so"

# Each half must find the other in its own tree, not in the build's, and from behind a symbolic link too.
mkdir "$work/links"
ln -s "$tree/bin/prof" "$tree/lib/libprof.so" "$work/links"
as_user links/prof record -q -o maps.prof -- cat /proc/self/maps | grep -F "$tree/lib/libprof.so" >/dev/null ||
  fail "prof did not preload the library beside it"
main_job "$work/links/prof" "$work/links/libprof.so"
