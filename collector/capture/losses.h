#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace prof {

// What went missing, by the description that the profile gives it.
struct Losses {
  std::map<std::string, uint64_t> samples;
  std::map<std::string, uint64_t> others;

  void count_samples(const char* cause, uint64_t count) {
    if (count != 0) samples[cause] += count;
  }
  void count(const char* what, uint64_t count = 1) {
    if (count != 0) others[what] += count;
  }
};

}  // namespace prof
