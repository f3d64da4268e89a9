# shellcheck shell=bash disable=SC2034
needs=(go cc)
expect='os/signal\.TestStress'
least_passed=12
# A process that ends within milliseconds spends much of its time before the library starts.
least_sampled=75

# With the external linker, Go starts its threads through libc.
prepare() {
  GOCACHE=$PWD/cache GOPROXY=off GOTOOLCHAIN=local CGO_ENABLED=1 \
    go test -c -vet=off -ldflags=-linkmode=external -o signal.test os/signal
}

run() {
  local IFS='|'
  ./signal.test -test.v -test.timeout=3m -test.run="^(${*:-Test.*})\$"
}

# A subtest that fails also fails its parent.
results() { awk '/^--- / { print $3, ($2 == "PASS:" ? "ok" : $2 == "SKIP:" ? "skipped" : "failure") }'; }
