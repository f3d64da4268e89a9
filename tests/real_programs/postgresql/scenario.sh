# shellcheck shell=bash disable=SC2034
# PostgreSQL's processes keep SIGURG blocked, and wake each other with it through a signalfd.
PATH=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1):$PATH
needs=(postgres initdb pg_ctl pg_isready pgbench psql)
expect='PostgresMain;.*ExecutorRun'
expect_waiting='PostgresMain;.*ProcSleep;.*\[waiting'
captured=yes
refuses_root=yes

# The caller's settings could name another server.
unset "${!PG@}"
export PGHOST=$PWD PGUSER=postgres PGDATA=$PWD/data LC_ALL=C

prepare() { initdb --no-sync --auth=trust -U postgres >/dev/null; }

run() { exec postgres -k "$PWD" -c listen_addresses= -c fsync=off; }

ask() { psql -X -q -A -t -v ON_ERROR_STOP=1 "$@"; }

load() {
  until pg_isready -q; do
    [[ -d /proc/$1 ]]
    sleep 0.05
  done
  trap 'pg_ctl -s --no-wait stop' EXIT
  pgbench -i -q
  pgbench -c 4 -t 400 --random-seed=1 | grep 'actually processed'
  ask -c 'select count(*), sum(delta) from pgbench_history' -c 'select sum(abalance) from pgbench_accounts'
  ask -f lock_wait.sql
}
