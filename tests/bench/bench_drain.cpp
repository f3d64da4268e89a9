// bench_drain WORKLOAD THREADS: prints how many samples of changing_stacks that many of the collector's
// threads drain in a second. The program is stopped during each drain, so that the collector has the CPUs to
// itself.
#include <fmt/format.h>

#include <csignal>
#include <thread>

#include "tests/recording/live_session.h"

int main(int argc, char** argv) try {
  using namespace prof;
  if (argc != 3) return 2;
  const recording::RecordSettings settings{.frequency_hz = 5000,
                                           .drain_threads = static_cast<uint32_t>(std::stoul(argv[2]))};
  test::LiveSession live(settings, {.arguments = {argv[1], "200", "2000", "1000000", "32"}});
  int64_t draining_ns = 0;
  for (int turn = 0; turn < 100; ++turn) {
    kill(live.program().pid(), SIGCONT);
    std::this_thread::sleep_for(std::chrono::milliseconds(60));
    kill(live.program().pid(), SIGSTOP);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    const int64_t start_ns = monotonic_now_ns();
    live.session().drain();
    draining_ns += monotonic_now_ns() - start_ns;
  }
  const Profile profile = live.finish();
  if (profile.summary.counters.contains(recording::kShedCounter)) throw Error("the rate was lowered");
  fmt::print("{}\n", std::ssize(profile.samples) * kSecondNs / draining_ns);
} catch (const std::exception& failure) {
  fmt::print(stderr, "bench_drain: {}\n", failure.what());
  return 1;
}
