#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace prof {

// A line of /proc/PID/maps.
struct MapsEntry {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t file_offset = 0;
  uint64_t inode = 0;  // 0 for anonymous memory
  std::string path;    // without " (deleted)"
  bool executable = false;
  bool deleted = false;

  bool is_jitdump() const;
};

struct ProcessMaps {
  std::vector<MapsEntry> code;  // executable mappings and jitdump markers
  bool holds_region = false;    // otherwise the pid belongs to another image or process by now
};

// Skips lines that it does not understand.
ProcessMaps parse_process_maps(std::string_view text, uint64_t region_inode);

}  // namespace prof
