#pragma once

#include <sys/mman.h>

#include <cerrno>
#include <cstdint>
#include <memory>

#include "collector/base/descriptor.h"
#include "collector/base/shortage.h"

namespace prof::capture {

struct Unmapper {
  uint64_t bytes = 0;
  void operator()(char* data) const { munmap(data, bytes); }
};

using SharedMapping = std::unique_ptr<char, Unmapper>;

// Null on failure.
inline SharedMapping map_shared(const Descriptor& file, uint64_t offset, uint64_t bytes, int protection) {
  void* data = mmap(nullptr, bytes, protection, MAP_SHARED, file.get(), static_cast<off_t>(offset));
  if (data == MAP_FAILED) note_if_shortage(errno);
  return {data == MAP_FAILED ? nullptr : static_cast<char*>(data), Unmapper{bytes}};
}

}  // namespace prof::capture
