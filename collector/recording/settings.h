#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "collector/symbols/names.h"

namespace prof::recording {

inline constexpr std::chrono::milliseconds kShortestRotation{10};
inline constexpr uint32_t kDefaultHeapInterval = 512 << 10;

// For a recording whose segments go to a folder.
struct FolderSettings {
  std::string path;  // empty for any other
  std::optional<std::chrono::nanoseconds> rotation;
  uint32_t keep = 0;  // 0 for all
};

struct RecordSettings {
  uint32_t frequency_hz = 997;  // a prime, so that sampling is in step with few loops
  bool task_clock = true;
  bool wall = false;
  bool check_unwinding = false;
  bool jit = false;  // the runtimes were told to write perf maps
  bool no_interpreters = false;
  bool heap = false;
  std::optional<uint32_t> chosen_heap_interval;
  bool may_be_killed = false;  // the collector may die with a container, so it writes sooner
  bool idle = false;           // it samples only while a client asks
  bool outlives_file = false;  // it goes on, for its clients, when its own file cannot be written
  uint32_t drain_threads = 0;  // 0 for as many as are needed
  FolderSettings folder;
  std::chrono::nanoseconds delay{};
  std::optional<std::chrono::nanoseconds> duration;
  symbols::SymbolOptions symbols;

  uint32_t heap_interval() const { return heap ? chosen_heap_interval.value_or(kDefaultHeapInterval) : 0; }
};

}  // namespace prof::recording
