# shellcheck shell=bash disable=SC2034
needs=(erl erlc)
expect='erts_|beam\.smp'
prepare() { erlc ring.erl; }
run() { erl -noshell +S 2 -s ring main -s init stop; }
