// What naming takes and gives, as plain data.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace prof {

struct SymbolOptions {
  std::vector<std::string> debug_directories;  // searched before /usr/lib/debug
  bool debuginfod = false;                     // whether the servers in DEBUGINFOD_URLS may be asked
};

// A process image that may describe its generated code in a perf map or a jitdump.
struct JitProcess {
  int32_t pid = 0;            // as the process itself knows it
  uid_t uid = 0;              // a file that neither this user nor root owns is ignored
  int64_t start_unix_ns = 0;  // a file last written before this was left by another process
  int32_t outer_pid = 0;      // in our own pid namespace; 0 if unknown
};

struct FunctionName {
  std::string name;       // qualified, without parameters; "module+0xstart" where there is no name
  std::string signature;  // with parameters; empty when it equals the name
  std::string file;       // where the function is declared
  uint32_t line = 0;
  bool named = true;
};

// One level of inlining: a function, and the place in it that was executing.
struct NamedFrame {
  FunctionName function;
  std::string file;
  uint32_t line = 0;
};

// The physical function first, then those inlined into it.
using NamedFrames = std::vector<NamedFrame>;

}  // namespace prof
