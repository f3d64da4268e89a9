// The records of a jitdump (tools/perf/Documentation/jitdump-specification.txt in Linux).
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace prof::elf {

struct JitdumpRecord {
  enum Kind : uint32_t { code_load = 0, code_move = 1, unwinding_info = 4 };

  uint32_t kind = 0;
  std::optional<int64_t> time_ns;  // on CLOCK_MONOTONIC, unless the dump has another clock
  std::string_view payload;
};

struct JitdumpLoad {  // the name and the code follow
  uint32_t pid, tid;
  uint64_t mapped_address, address, size, index;
};

struct JitdumpMove {
  uint32_t pid, tid;
  uint64_t mapped_address, old_address, new_address, size, index;
};

struct JitdumpUnwinding {  // the data follows, and belongs to the next load
  uint64_t size, search_table_size, mapped_size;
};

// Splits a dump that is read piece by piece.
class JitdumpSplitter {
 public:
  // `bytes` starts where the previous call left off. Returns how far to advance: short of the end at an
  // unfinished record, and past the end to skip what lies beyond `most_payload` in the last.
  uint64_t split(std::string_view bytes, uint64_t most_payload,
                 const std::function<void(const JitdumpRecord&)>& visit);

  // Whether something other than a jitdump was met, which ends the reading.
  bool failed() const { return failed_; }

 private:
  uint64_t read_header(std::string_view bytes);

  bool started_ = false;
  bool failed_ = false;
  bool monotonic_ = true;
};

}  // namespace prof::elf
