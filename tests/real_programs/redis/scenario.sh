# shellcheck shell=bash disable=SC2034
needs=(redis-server redis-cli redis-benchmark python3)
expect='aeMain;.*processCommand'
# Much of the time goes to starting short processes.
least_sampled=70

run() {
  port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
  redis-server --bind 127.0.0.1 --port "$port" --save '' --dir . --logfile server.log &
  server=$!
  trap 'kill $server 2>/dev/null || true' EXIT
  # Nothing is sent to the port until it is known to be this server's.
  until grep -q 'Ready to accept' server.log 2>/dev/null; do
    kill -0 $server
    sleep 0.05
  done
  ask() { redis-cli -h 127.0.0.1 -p "$port" "$@"; }
  ask bgsave
  redis-benchmark -h 127.0.0.1 -p "$port" -n 64000 -c 8 -P 16 -q incr counter >/dev/null
  ask get counter
  ask shutdown nosave
  wait $server
  rm server.log
}
