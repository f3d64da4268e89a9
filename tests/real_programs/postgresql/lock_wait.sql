-- pgbench's waits for locks are so short that a profile could miss them all. This one is long.
begin;
lock pgbench_branches;
\! psql -X -c 'set lock_timeout = 300' -c 'select from pgbench_branches' 2>&1 | grep -o 'lock timeout'
commit;
