# shellcheck shell=bash disable=SC2034
needs=(luajit)
expect='lua_pcall|luajit\+0x'

run() {
  luajit traces.lua
  luajit -joff traces.lua
}
