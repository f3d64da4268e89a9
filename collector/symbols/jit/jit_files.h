#pragma once

#include <string>
#include <vector>

#include "collector/base/descriptor.h"
#include "collector/base/regular_file.h"
#include "collector/symbols/jit/jit_code.h"
#include "collector/symbols/jit/jitdump.h"
#include "collector/symbols/names.h"

namespace prof {

// Where a process would write its perf map.
struct PerfMapPlace {
  Descriptor directory;
  std::string name;
};

// /tmp/perf-PID.map, in the /tmp that the process itself sees, if /proc still leads there.
PerfMapPlace perf_map_place_of(const JitProcess& process);

// Follows the perf map and the jitdump of one process as they grow.
class JitFiles {
 public:
  JitFiles(const JitProcess& process, PerfMapPlace place) : process_(process), place_(std::move(place)) {}

  void set_jitdump(Descriptor file);

  // Reads what was written since the last call. `now_ns` is on CLOCK_MONOTONIC.
  void poll(int64_t now_ns);
  // No more is read after this.
  void close();

  const JitCode& code() const { return code_; }
  std::vector<std::string> warnings() const;

 private:
  bool has_trusted_owner(const FileStamp& stamp) const;
  void poll_perf_map();
  void read_perf_map(const Descriptor& file, uint64_t size);
  std::string perf_map_fingerprint(const Descriptor& file) const;
  void poll_jitdump();

  JitProcess process_;
  JitCode code_;
  int64_t last_poll_ns_ = 0;

  PerfMapPlace place_;
  FileStamp map_stamp_;
  uint64_t map_offset_ = 0;
  std::string map_fingerprint_;
  std::string map_objection_;

  Descriptor dump_;
  uint64_t dump_offset_ = 0;
  JitdumpParser dump_parser_;
  std::string dump_objection_;
};

}  // namespace prof
