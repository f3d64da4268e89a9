#include "collector/capture/clocks/sampling_rate.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <cstring>
#include <ctime>

namespace prof::capture {

SamplingRate SamplingRate::on_this_machine(uint32_t frequency_hz) {
  // The coarse clock advances once a tick. gVisor claims a nanosecond, and ticks at 100 Hz.
  constexpr int64_t kShortestTickNs = 500'000;
  timespec tick{};
  const bool known = clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0 && tick.tv_nsec >= kShortestTickNs;
  return {.period_ns = 1'000'000'000 / std::max<int64_t>(frequency_hz, 1),
          .tick_ns = known ? tick.tv_nsec : 10'000'000};
}

// Since 5.9, Linux raises the signal only on the way back to user code. gVisor calls itself 4.4.
std::string warn_of_interrupting_timers() {
  utsname system{};
  if (uname(&system) != 0 || strverscmp(system.release, "5.9") >= 0) return "";
  return fmt::format(
      "on this kernel ({}), as under gVisor and before Linux 5.9, a sample can interrupt a system call: "
      "the program may see EINTR or a short read, and less often at a lower --frequency",
      system.release);
}

}  // namespace prof::capture
