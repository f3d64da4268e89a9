#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "collector/profile/profile.h"
#include "preload/shared/gaps.h"

namespace prof::capture {

// The cause, and the remedy if there is one.
const char* describe(shared::Gap cause);

// CPU time that is in no sample, by cause, program and thread name.
class UnsampledTime {
 public:
  struct Place {
    std::string program;
    std::string thread;
    int32_t tid = 0;
  };

  void add(shared::Gap cause, const Place& place, int64_t cpu_ns);
  // Leaves what has been added since `earlier`.
  void subtract(const UnsampledTime& earlier);

  // The longest first. Past the first few dozen, there is one entry for each cause.
  std::vector<Unsampled> entries() const;

 private:
  struct Sum {
    int32_t first_tid = 0;
    uint64_t threads = 0;
    int64_t cpu_ns = 0;
  };

  std::map<std::tuple<shared::Gap, std::string, std::string>, Sum> sums_;
};

}  // namespace prof::capture
