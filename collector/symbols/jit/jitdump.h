#pragma once

#include <string_view>

#include "collector/symbols/jit/jit_code.h"

namespace prof::symbols {

// Reads a jitdump (tools/perf/Documentation/jitdump-specification.txt in Linux) piece by piece.
class JitdumpParser {
 public:
  // `bytes` starts where the previous call left off. Returns how far to advance: short of the end at an
  // unfinished record, and past the end to skip the rest of one. `since_ns` dates the code if the dump's own
  // times are from another clock.
  uint64_t parse(std::string_view bytes, int64_t since_ns, JitCode& code);

  // Whether something other than a jitdump was met, which ends the parsing.
  bool failed() const { return failed_; }

 private:
  uint64_t parse_header(std::string_view bytes);

  bool started_ = false;
  bool failed_ = false;
  bool monotonic_ = true;
};

}  // namespace prof::symbols
