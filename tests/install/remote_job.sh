#!/bin/bash
# usage: remote_job.sh PROF URL
#
# Scrapes a recording, with only what a bare Debian has. Then pushes one to the URL, or hears that libcurl is
# missing. packages.sh runs it there.
set -euo pipefail
prof=$1 url=$2
cd "$(mktemp -d)"

fail() {
  printf 'FAILED: %s\n%s\n' "$1" "$(cat told)" >&2
  exit 1
}

touch told
"$prof" record --listen 0 -- perl -e 'until (-e "scraped") {}' 2>told &
until [[ $(cat told) =~ 127.0.0.1:([0-9]+) ]]; do kill -0 $! || fail "nothing listens"; done
exec 3<>"/dev/tcp/127.0.0.1/${BASH_REMATCH[1]}"
printf 'GET /debug/pprof/profile?seconds=1 HTTP/1.0\r\n\r\n' >&3
while read -r header && [[ $header != $'\r' ]]; do :; done <&3
gunzip <&3 >scraped.pb
touch scraped
wait
grep -q Perl_runops scraped.pb || fail "the scrape lacks perl's loop"

# shellcheck disable=SC2016
"$prof" record -q --push "$url" -- perl -e '$sum += $_ for 1 .. 2e7' 2>told || true
if grep -q libcurl /etc/ld.so.cache; then
  [[ ! -s told ]] || fail "the push had trouble"
else
  grep -q 'without libcurl' told || fail "a missing libcurl is not named"
fi
