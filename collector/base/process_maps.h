#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/base/descriptor.h"

namespace prof::inline base {

// A line of /proc/PID/maps.
struct MapsEntry {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t file_offset = 0;
  uint64_t inode = 0;  // 0 for anonymous memory
  std::string path;    // without " (deleted)"
  bool executable = false;
  bool deleted = false;

  bool is_memfd(uint64_t memfd_inode) const { return inode == memfd_inode && path.starts_with("/memfd:"); }
};

// The entries that are `wanted`. Skips lines that it does not understand.
std::vector<MapsEntry> parse_maps(std::string_view text, const std::function<bool(const MapsEntry&)>& wanted);

// The regular file behind a mapping of a live process, even if it was deleted or is a memfd, where we may.
Descriptor open_mapped_file(pid_t pid, const MapsEntry& entry);

}  // namespace prof::inline base
