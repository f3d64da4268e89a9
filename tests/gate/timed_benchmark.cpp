// A Google Benchmark program. Its last argument is the steps in one iteration of `parsing`.
#include <benchmark/benchmark.h>

#include <cstdlib>

namespace {

long parse_steps = 0;

__attribute__((noinline)) void parse(long steps) {
  for (long i = 0; i < steps; ++i) benchmark::DoNotOptimize(i);
}

void parsing(benchmark::State& state) {
  while (state.KeepRunning()) parse(parse_steps);
}
BENCHMARK(parsing);

void scanning(benchmark::State& state) {
  while (state.KeepRunning()) parse(1000);
}
BENCHMARK(scanning);

}  // namespace

int main(int argc, char** argv) {
  parse_steps = std::strtol(argv[argc - 1], nullptr, 10);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
