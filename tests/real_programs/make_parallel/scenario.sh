# shellcheck shell=bash disable=SC2034
needs=(make cc)
expect='toplev::main'

run() {
  make --silent --always-make -j4
  ./sum
}
