# shellcheck shell=bash
# Sourced by the tests of an installed prof. Gives them the folder $work, which any user may write to.

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
work=$(mktemp -d)
chmod 777 "$work"
umask 022
trap 'rm -rf "$work"' EXIT
cc -O1 -g -o "$work/app" "$here/app.c"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Runs a command in $work with a bare environment, and as "nobody" if this is root.
as_user() {
  local drop=()
  ((EUID != 0)) || drop=(setpriv --reuid 65534 --regid 65534 --clear-groups)
  "${drop[@]}" env -i -C "$work" PATH=/usr/bin:/bin HOME="$work" "$@"
}

has_busy_stack() { as_user "$1" export "$2" --format folded 2>/dev/null | grep 'main;busy_work' >/dev/null; }

# main_job PROF LIBRARY: records in both ways, reports, and writes the page.
main_job() {
  local prof=$1 library=$2 tries=0
  rm -f "$work"/{recorded.prof,preloaded.prof,page.html}
  as_user "$prof" record -q -o recorded.prof -- ./app
  as_user "$prof" report recorded.prof | grep busy_work >/dev/null || fail "the report lacks busy_work"
  as_user "$prof" export recorded.prof -o page.html
  grep -q busy_work "$work/page.html" || fail "the page lacks busy_work"

  as_user LD_PRELOAD="$library" PROF_OUTPUT=preloaded.prof ./app
  # The collector may finish the file after the program has gone.
  until has_busy_stack "$prof" preloaded.prof; do
    ((++tries < 300)) || fail "LD_PRELOAD=$library gave no profile of busy_work"
    sleep 0.1
  done
}
