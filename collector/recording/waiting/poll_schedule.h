#pragma once

#include <algorithm>
#include <cstdint>

namespace prof::recording {

// How often to poll a thread, so that the cost stays bounded however many there are.
struct PollSchedule {
  int64_t period_ns = 0;     // of CPU sampling
  int64_t threads = 0;       // being polled
  int64_t busy_threads = 0;  // that had run when last polled

  // For a thread that has not run for `still_ns`, which is 0 if it has just done so.
  int64_t interval_ns(int64_t still_ns) const {
    // Waking this often costs the collector 2 to 4% of a core.
    constexpr int64_t kShortestNs = 1'000'000;
    // Reading and unwinding a thread takes about 25 us, and a poll at a sleeper up to 8 us. These keep the
    // busy threads to a tenth of a core, and the sleepers to a fiftieth.
    constexpr int64_t kNsPerBusyThread = 250'000;
    constexpr int64_t kNsPerSleeper = 400'000;
    // The end of a wait is placed to within a sixteenth of its length, or this; in a crowd, less exactly.
    constexpr int64_t kLongestNs = 100'000'000;
    constexpr int64_t kThreadsPerSixteenth = 32;

    const int64_t shortest_ns = std::max({kShortestNs, period_ns, busy_threads * kNsPerBusyThread});
    const int64_t sixteenths = std::clamp<int64_t>(threads / kThreadsPerSixteenth, 1, 32);
    return std::max(shortest_ns,
                    std::min(still_ns / 16 * sixteenths, std::max(kLongestNs, threads * kNsPerSleeper)));
  }
};

}  // namespace prof::recording
