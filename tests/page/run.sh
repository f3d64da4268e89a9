#!/usr/bin/env bash
# usage: [PROF_BUILD_DIR=build] [PAGE_BROWSER=chromium|firefox] run.sh [NODE OPTIONS] FILE
#
# Runs a file of tests that need a browser, in one process so that they share it.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
browser=${PAGE_BROWSER:-chromium}

if ! command -v node >/dev/null || ! command -v "$browser-esr" "$browser" >/dev/null ||
  [[ ! -d $here/../node_modules/playwright-core ]]; then
  echo "SKIPPED: needs node, $browser and \`npm ci --prefix tests\`"
  exit 77
fi

PROF_BUILD_DIR=$(realpath -m "${PROF_BUILD_DIR:-$here/../../build}")
export PROF_BUILD_DIR
export PAGE_FIXTURES=${PAGE_FIXTURES:-$PROF_BUILD_DIR/tests/page/page_fixtures}
export PAGE_PROF=${PAGE_PROF:-$PROF_BUILD_DIR/bin/prof}
export PAGE_PROGRAM=$PROF_BUILD_DIR/tests/workloads/exact_times
export PAGE_LEAKING_PROGRAM=$PROF_BUILD_DIR/tests/workloads/leaking_service
exec node --test-reporter=spec "$@"
