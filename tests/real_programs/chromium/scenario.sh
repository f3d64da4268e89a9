# shellcheck shell=bash disable=SC2034
needs=(chromium)
expect='chromium\+0x'
# Much of the time goes to starting short processes.
least_sampled=70

run() {
  local options=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync '--host-resolver-rules=MAP * ~NOTFOUND')
  # Chromium refuses to sandbox itself as root.
  if ((EUID == 0)); then options+=(--no-sandbox); fi
  HOME=$PWD chromium "${options[@]}" --user-data-dir="$(mktemp -d -p .)" --dump-dom "file://$PWD/page.html" |
    grep -E 'total [0-9]+'
}
