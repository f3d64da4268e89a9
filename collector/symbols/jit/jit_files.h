#pragma once

#include <string>
#include <vector>

#include "collector/base/clock.h"
#include "collector/base/regular_file.h"
#include "collector/symbols/jit/jit_code.h"
#include "collector/symbols/jit/jitdump.h"
#include "collector/symbols/names.h"

namespace prof::symbols {

// Where the process writes its perf map: the /tmp that it sees itself, if /proc still leads there.
Descriptor perf_map_directory_of(const JitProcess& process);

// A sample is symbolized within this time, so what only older samples could need is freed.
inline constexpr int64_t kLatestSampleNs = 10 * kSecondNs;

// Follows the perf map and the jitdump of one process as they grow.
class JitFiles {
 public:
  JitFiles(const JitProcess& process, Descriptor map_directory)
      : process_(process), map_directory_(std::move(map_directory)) {}

  void set_jitdump(Descriptor file);

  // Reads what was written since the last call. `now_ns` is on CLOCK_MONOTONIC.
  void poll(int64_t now_ns);
  // No more is read after this.
  void close();

  // Now and then drops the symbols of code that is gone. Returns whether it may have.
  bool prune(int64_t now_ns);

  const JitCode& code() const { return code_; }
  std::vector<std::string> warnings() const;

 private:
  using MappedRanges = std::vector<std::pair<uint64_t, uint64_t>>;  // in order; empty if they are unknown

  MappedRanges read_mapped_ranges() const;
  bool has_trusted_owner(const FileStamp& stamp) const;
  void poll_perf_map();
  void read_perf_map(const Descriptor& file, uint64_t size);
  std::string perf_map_fingerprint(const Descriptor& file) const;
  void poll_jitdump();

  JitProcess process_;
  JitCode code_;
  int64_t last_poll_ns_ = 0;

  int64_t pruned_ns_ = 0;
  size_t pruned_size_ = 0;
  MappedRanges mapped_when_pruned_;

  Descriptor map_directory_;
  std::string map_name_ = "perf-" + std::to_string(process_.pid) + ".map";
  FileStamp map_stamp_;
  uint64_t map_offset_ = 0;
  std::string map_fingerprint_;
  bool map_rewritten_ = false;
  std::string map_problem_;

  Descriptor dump_;
  uint64_t dump_offset_ = 0;
  JitdumpParser dump_parser_;
  std::string dump_problem_;
};

}  // namespace prof::symbols
