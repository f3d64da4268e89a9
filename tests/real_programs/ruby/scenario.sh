# shellcheck shell=bash disable=SC2034
needs=(ruby cc pkg-config)
expect='ruby_run_node;.*<main>;.*block in <main>;.*block \(2 levels\) in <main>'
# Much of the time goes to threads that are far shorter than a tick.
least_sampled=70

prepare() {
  read -r -a flags < <(pkg-config --cflags ruby)
  cc -O2 -shared -fPIC "${flags[@]}" ticker.c -o ticker.so
}

run() {
  ruby classes.rb
  ruby classes.rb ticker.so
}
