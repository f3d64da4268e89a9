# shellcheck shell=bash disable=SC2034
needs=(/usr/bin/python3)
expect='_PyEval_EvalFrameDefault'
run() { /usr/bin/python3 pools.py; }
