# shellcheck shell=bash disable=SC2034
needs=(c++ pkg-config)
expect='contend;.*absl::.*Mutex'

prepare() {
  read -r -a flags < <(pkg-config --cflags --libs absl_synchronization)
  c++ -O1 -pthread contend.cpp "${flags[@]}" -o contend
}

run() { ./contend; }
