#include "collector/base/shortage.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <new>

namespace prof::inline base {
namespace {

struct Shortage {
  int error;
  const char* warning;
  std::atomic<uint64_t> count = 0;
};

std::array<Shortage, 3> shortages = {{
    {EMFILE,
     "the collector ran out of file descriptors, so samples, callers or names may be missing: raise the hard "
     "limit on open files (ulimit -Hn)"},
    {ENFILE,
     "the system ran out of file descriptors, so samples, callers or names may be missing: raise "
     "fs.file-max"},
    {ENOMEM,
     "the collector ran out of memory or mappings, so samples, callers or names may be missing: see ulimit "
     "-v, "
     "ulimit -d and vm.max_map_count"},
}};

}  // namespace

void note_if_shortage(int error) noexcept {
  for (Shortage& shortage : shortages) {
    if (shortage.error == error) ++shortage.count;
  }
}

uint64_t shortage_count() {
  uint64_t count = 0;
  for (const Shortage& shortage : shortages) count += shortage.count;
  return count;
}

std::vector<std::string> shortage_warnings() {
  std::vector<std::string> lines;
  for (const Shortage& shortage : shortages) {
    if (shortage.count != 0) lines.emplace_back(shortage.warning);
  }
  return lines;
}

const char* cause_of(const std::exception& failure) noexcept {
  return dynamic_cast<const std::bad_alloc*>(&failure) != nullptr ? "out of memory" : failure.what();
}

}  // namespace prof::inline base
