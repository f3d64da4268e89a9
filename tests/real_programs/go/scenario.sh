# shellcheck shell=bash disable=SC2034
needs=(go cc)
expect='main\.spinUntilStopped'
unprofiled='go_static'
# That program spins for as long as the scheduler lets it, and none of that time is sampled.
least_sampled=10

prepare() {
  export GOCACHE=${GOCACHE:-$PWD/cache} GOPROXY=off GOTOOLCHAIN=local
  CGO_ENABLED=1 go build -o go_cgo main.go mix_cgo.go
  CGO_ENABLED=0 go build -o go_static main.go mix_static.go
  CGO_ENABLED=1 go build -buildmode=c-archive -o library.a library.go
  cc -pthread -o go_in_c host.c library.a
}

run() {
  ./go_cgo
  ./go_static
  ./go_in_c
}
