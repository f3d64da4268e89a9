// What the symbolizer takes and gives, as plain data.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "collector/base/descriptor.h"
#include "collector/profile/profile.h"

namespace prof::symbols {

class BuildIdIndex;

// Folders as a program sees them, where its mounts differ from ours. Either may be null.
struct ProgramFolders {
  std::shared_ptr<Descriptor> beside;        // the folder of a module's file
  std::shared_ptr<Descriptor> system_debug;  // its /usr/lib/debug
};

struct SymbolOptions {
  std::vector<std::string> debug_directories;  // searched before /usr/lib/debug
  bool debuginfod = false;                     // whether the servers in DEBUGINFOD_URLS may be asked
  // Of debug_directories, so that they are read once for all modules. Null to read them for each.
  std::shared_ptr<BuildIdIndex> index;
  ProgramFolders program_folders;  // for one module
};

// Call once `module.has_lines` is known.
inline void note_search(const SymbolOptions& options, Module& module) {
  module.missed_in_debug_dirs =
      !module.has_lines && (module.missed_in_debug_dirs || !options.debug_directories.empty());
  module.missed_in_debuginfod = !module.has_lines && (module.missed_in_debuginfod || options.debuginfod);
}

// A process image that may describe its generated code in a perf map or a jitdump.
struct JitProcess {
  int32_t pid = 0;            // as the process itself knows it
  uid_t uid = 0;              // a file that neither this user nor root owns is ignored
  int64_t start_unix_ns = 0;  // a file last written before this was left by another process
  int32_t outer_pid = 0;      // in our own pid namespace; 0 if unknown
};

// What a location stands for.
struct CodePoint {
  ModuleId module = kNone;
  uint64_t address = 0;
  int64_t time_ns = 0;  // of the first sample, in generated code
};

enum class SymbolDetail : uint8_t {
  symbols,  // the physical function only
  lines,    // inlined functions, files and lines too
};

// A SourceFrame whose function has no id or module yet.
struct SymbolizedFrame {
  Function function;
  std::string file;
  uint32_t line = 0;
  std::string callee;  // of the last frame only; see Location::callee
};

// The physical function first, then those inlined into it.
using SymbolizedFrames = std::vector<SymbolizedFrame>;

}  // namespace prof::symbols
