# shellcheck shell=bash disable=SC2034
needs=(node)
expect='v8::'
run() { node work.mjs; }
