# shellcheck shell=bash disable=SC2034
needs=(/usr/bin/python3)
expect='_PyEval_EvalFrameDefault;.*worker;.*work;.*work.<locals>.<genexpr>'
run() { /usr/bin/python3 pools.py; }
