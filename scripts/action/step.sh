# shellcheck shell=bash
# Sourced by the steps of action.yml.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../lib/common.sh"

# annotate error|warning MESSAGE...: GitHub shows the message on the run's page.
annotate() {
  local message=${*:2}
  message=${message//%/%25}
  message=${message//$'\r'/%0D}
  printf '::%s title=prof::%s\n' "$1" "${message//$'\n'/%0A}" >&2
}

fail() {
  annotate error "$@"
  exit 2
}

set_output() { printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"; }

# One word for /bin/sh, which does not know all the forms of bash's %q.
sh_word() { printf "'%s'" "${1//\'/\'\\\'\'}"; }
