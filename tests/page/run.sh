#!/usr/bin/env bash
# usage: run.sh PAGE_FIXTURES [NODE OPTIONS]
#
# Runs the page's tests in one process, so that they share a browser.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")

if ! command -v node >/dev/null || ! command -v chromium >/dev/null || [[ ! -d $here/../node_modules/playwright-core ]]; then
  echo "SKIPPED: needs node, chromium and \`npm ci --prefix tests\`"
  exit 77
fi
PAGE_FIXTURES=$1 exec node --test-reporter=spec "${@:2}" "$here/all.js"
