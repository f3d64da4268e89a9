# shellcheck shell=bash disable=SC2034
needs=(make cc)
expect='toplev::main'
# Much of the time goes to starting short processes.
least_sampled=70

run() {
  make --silent --always-make -j4
  ./sum
}
