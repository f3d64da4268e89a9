#!/usr/bin/env bash
# usage: run.sh [NODE OPTIONS] FILE
#
# Runs a file of tests that need a browser, in one process so that they share it.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")

if ! command -v node >/dev/null || ! command -v chromium >/dev/null || [[ ! -d $here/../node_modules/playwright-core ]]; then
  echo "SKIPPED: needs node, chromium and \`npm ci --prefix tests\`"
  exit 77
fi
exec node --test-reporter=spec "$@"
