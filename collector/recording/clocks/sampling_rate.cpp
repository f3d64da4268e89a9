#include "collector/recording/clocks/sampling_rate.h"

#include <ctime>

namespace prof {

SamplingRate SamplingRate::on_this_machine(uint32_t frequency_hz) {
  // The coarse clock advances once a tick. Failing that, assume the commonest tick, 250 Hz.
  timespec tick{};
  const bool known = clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0 && tick.tv_nsec > 0;
  return {.period_ns = 1'000'000'000 / std::max<int64_t>(frequency_hz, 1),
          .tick_ns = known ? tick.tv_nsec : 4'000'000};
}

}  // namespace prof
