# shellcheck shell=bash disable=SC2034
needs=(sbcl)
expect='collect_garbage'
run() { sbcl --script interrupts.lisp; }
