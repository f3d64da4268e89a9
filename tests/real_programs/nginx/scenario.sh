# shellcheck shell=bash disable=SC2034
# nginx replaces its workers under load, all by signals. Started by root, the workers become another user.
PATH=$PATH:/usr/sbin
needs=(nginx curl)
expect='ngx_process_events_and_timers;.*ngx_http_'
captured=yes

prepare() {
  seq 3000 >page.txt
  chmod a+rx . page.txt
  sed -i "s|@FOLDER@|$PWD|" nginx.conf
}

run() { exec nginx -p "$PWD" -c nginx.conf -e stderr; }

# Each request has its own connection: a worker that retires may close an idle one just as it is used again.
fetch() {
  curl -q --silent --show-error --fail --noproxy '*' --unix-socket http.sock --compressed \
    -H 'Connection: close' "http://localhost/page.txt?[1-$1]"
}

load() {
  until [[ -s nginx.pid ]]; do
    [[ -d /proc/$1 ]]
    sleep 0.05
  done
  master=$(<nginx.pid)
  trap 'kill -QUIT "$master"' EXIT
  local client clients=()
  for client in 1 2 3 4; do
    fetch 500 | sha256sum >"client$client.txt" &
    clients+=($!)
  done
  fetch 100 | sha256sum
  kill -HUP "$master"
  for client in "${clients[@]}"; do wait "$client"; done
  cat client?.txt
}
