#pragma once

#include <string_view>

#include "collector/elf/jitdump.h"
#include "collector/symbols/jit/jit_code.h"

namespace prof::symbols {

// Takes the names from a jitdump, piece by piece.
class JitdumpParser {
 public:
  // As JitdumpSplitter::split. `since_ns` dates the code if the dump's own times are from another clock.
  uint64_t parse(std::string_view bytes, int64_t since_ns, JitCode& code);

  bool failed() const { return splitter_.failed(); }

 private:
  elf::JitdumpSplitter splitter_;
};

}  // namespace prof::symbols
