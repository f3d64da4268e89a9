# shellcheck shell=bash disable=SC2034
needs=(gzip awk)
expect='__libc_start_main'
# Much of the time goes to starting short processes.
least_sampled=70

run() {
  seq 150000 | sort -r | gzip | gzip -d | awk '{ print $1 * 3 }' | sha256sum
  # A writer whose reader has gone must still die of SIGPIPE.
  yes | head -n 1 || echo "${PIPESTATUS[*]}"
}
