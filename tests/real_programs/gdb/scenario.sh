# shellcheck shell=bash disable=SC2034
needs=(gdb cc)
expect='main;step'
prepare() { cc -O0 -g debugged.c -o debugged; }

run() {
  DEBUGINFOD_URLS='' gdb -batch -nx -x commands.gdb ./debugged | sed -E 's/process [0-9]+|0x[0-9a-f]+/_/g'
}
