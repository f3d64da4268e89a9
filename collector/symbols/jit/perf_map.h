#pragma once

#include <string_view>

#include "collector/symbols/jit/jit_code.h"

namespace prof::symbols {

// Adds the "START SIZE NAME" lines of a perf map, skipping any others. Returns the number of bytes used,
// which leaves out an unfinished last line. A map that is `rewritten` repeats most of its
// symbols, which are not added again.
size_t parse_perf_map(std::string_view text, int64_t since_ns, JitCode& code, bool rewritten = false);

}  // namespace prof::symbols
