// Turns a ring's records into checked values. The bytes may be anything, and may change while they are read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "collector/profile/profile.h"
#include "preload/shared/records.h"

namespace prof::capture {

struct ForeignStack {
  uint64_t start = 0;
  std::span<const std::byte> bytes;
};

// The spans point into the ring, and last until the record is consumed.
struct ParsedSample {
  shared::SampleRecord record{};
  std::string_view labels;  // for parse_labels
  std::vector<ForeignStack> foreign_stacks;
  std::span<const std::byte> blocks;
  std::span<const std::byte> interpreted;  // Items
};

struct StartAnnounced {
  int32_t parent_pid = 0;
  std::optional<uint32_t> forked_from;  // a process number of the same region
  std::string path;
  std::vector<std::string> arguments;
};

struct ExitAnnounced {
  int64_t process_cpu_ns = 0;
  int64_t thread_cpu_ns = 0;
  shared::MemoryCounts memory{};
  std::optional<int32_t> wait_status;  // what its exit code should lead to
};

struct ChildEnded {
  int32_t pid = 0;  // as its parent sees it; 0 for the shell of system or popen
  int32_t wait_status = 0;
};

struct ModuleLoaded {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t file_offset = 0;
  uint64_t device = 0;
  uint64_t inode = 0;
  std::string build_id;  // hex
  std::string path;
  uint64_t bias = 0;  // a run-time address less its ELF address
  uint64_t tls_module = 0;
};

struct ModuleUnloaded {
  uint64_t start = 0;
  uint64_t end = 0;
};

// .eh_frame entries for generated code. Without any, those of the key are withdrawn.
struct FramesRegistered {
  uint64_t key = 0;
  uint64_t address = 0;
  std::string bytes;
};

struct ExecAttempted {
  int64_t process_cpu_ns = 0;
  int64_t thread_cpu_ns = 0;
  int32_t pid = 0;
  shared::Obstacle obstacle = shared::Obstacle::none;
  std::string path;
  shared::MemoryCounts memory{};
};

struct ExecFailed {};

struct HeapUnseen {
  shared::HeapObstacle obstacle = shared::HeapObstacle::none;
  std::string module;
};

struct SpanEdge {
  shared::SpanPhase phase = shared::SpanPhase::mark;
  uint32_t depth = 0;
  std::string name;
};

// An event as the program wrote it.
struct RingEvent {
  using What = std::variant<StartAnnounced, ExitAnnounced, ModuleLoaded, ModuleUnloaded, ExecAttempted,
                            ExecFailed, SpanEdge, FramesRegistered, HeapUnseen, ChildEnded>;
  int64_t time_ns = 0;
  What what;
};

// Nothing for a record that is malformed or of another type. Every time in a result is plausible.
std::optional<ParsedSample> parse_sample(const shared::RingReader::Record& record);
std::optional<RingEvent> parse_event(const shared::RingReader::Record& record);

// Takes the bytes of an array of shared::Label: the process's, then the thread's, which override them.
LabelSet parse_labels(std::string_view labels);

// Nine years is more than any clock of a process shows, and leaves room to add and subtract.
constexpr bool is_plausible_time(int64_t ns) { return ns >= 0 && ns < int64_t{1} << 58; }

// A sum of CPU times that stays plausible whatever a program claims.
constexpr int64_t add_cpu_time(int64_t sum_ns, int64_t more_ns) {
  return is_plausible_time(sum_ns + more_ns) ? sum_ns + more_ns : sum_ns;
}

}  // namespace prof::capture
