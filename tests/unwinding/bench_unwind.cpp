// Times our unwinder and the two reference walkers on one real stack of this process, and prints nanoseconds
// for each frame as "name value" lines.
#include <fmt/format.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <utility>

#include "collector/unwinding/check/reference_walker.h"
#include "tests/unwinding/cpu.h"
#include "tests/unwinding/process_image.h"

namespace prof::test {

using namespace unwinding;

namespace {

constexpr int kDepth = 200;
constexpr int kFunctions = 64;  // different ones, so that the rules and the branches vary

// The median of several rounds, on the thread's CPU clock so that a busy machine matters less.
template <class Work>
double nanoseconds_for(int repeats, Work work) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
  };
  std::array<double, 9> rounds{};
  for (double& round : rounds) {
    const double start = now();
    for (int i = 0; i < repeats; ++i) work();
    round = (now() - start) / repeats;
  }
  std::ranges::sort(rounds);
  return rounds[rounds.size() / 2];
}

[[gnu::noinline]] long measure() {
  ucontext_t context;
  getcontext(&context);
  ProcessImage image(getpid());
  image.refresh();
  Snapshot snapshot{.registers = registers_of(context)};
  const uint64_t sp = snapshot.registers.sp();
  const std::vector<std::byte> bytes = image.copy(sp, image.region_at(sp).end);
  snapshot.stack = {{sp}, bytes};

  Unwinder unwinder;
  CallStack stack;
  const UnwindOptions options;
  const auto unwind = [&] { unwinder.unwind(image.space(), snapshot, options, stack); };
  unwind();
  const auto libdwfl = make_libdwfl_walker(image.space());
  if (stack.truncation != Truncation::none || !libdwfl ||
      libdwfl->walk(snapshot, kMaxFrames) != addresses_of(stack)) {
    fmt::print(stderr, "bench_unwind: the walkers do not find the same complete stack\n");
    std::exit(1);
  }
  const auto frames = static_cast<double>(stack.frames.size());
  fmt::print("frames {}\n", stack.frames.size());
  fmt::print("prof_ns_per_frame {:.1f}\n", nanoseconds_for(2000, unwind) / frames);
  fmt::print("libdwfl_ns_per_frame {:.1f}\n",
             nanoseconds_for(50, [&] { libdwfl->walk(snapshot, kMaxFrames); }) / frames);
  if (const auto libunwind = make_libunwind_walker(image.space())) {
    fmt::print("libunwind_ns_per_frame {:.1f}\n",
               nanoseconds_for(50, [&] { libunwind->walk(snapshot, kMaxFrames); }) / frames);
  }
  snapshot.unchanged_from = {stack.checkpoints[stack.frames.size() - 10].sp};
  fmt::print("prof_ns_per_frame_with_10_changed {:.1f}\n", nanoseconds_for(2000, unwind) / frames);
  return 0;
}

long call_next(int depth);

// Each instance keeps a different number of values, and so of saved registers, across its call.
template <int Number>
[[gnu::noinline]] long nested(int depth) {
  std::array<long, Number % 7 + 1> kept{};
#pragma GCC unroll 8
  for (long& value : kept) asm volatile("" : "+r"(value));
  long sum = depth >= kDepth ? measure() : call_next(depth + 1);
#pragma GCC unroll 8
  for (const long value : kept) asm volatile("" : "+r"(sum) : "r"(value), "i"(Number));
  return sum;
}

long call_next(int depth) {
  static constexpr auto kTable = []<int... Numbers>(std::integer_sequence<int, Numbers...>) {
    return std::array{&nested<Numbers>...};
  }
  (std::make_integer_sequence<int, kFunctions>());
  return kTable[depth * (depth + 1) / 2 % kFunctions](depth);
}

}  // namespace
}  // namespace prof::test

int main() { return static_cast<int>(prof::test::call_next(0)); }
