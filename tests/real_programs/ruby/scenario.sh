# shellcheck shell=bash disable=SC2034
needs=(ruby cc pkg-config)
# Ruby 3.3 exports only the second.
expect='rb_vm_exec|ruby_run_node'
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
