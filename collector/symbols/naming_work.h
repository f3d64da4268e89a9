#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "collector/symbols/jit/jit_files.h"
#include "collector/symbols/jit/jit_locations.h"
#include "collector/symbols/module_symbols.h"
#include "collector/symbols/name_records.h"

namespace prof {

// What a location stands for.
struct CodePoint {
  ModuleId module = kNone;
  uint64_t address = 0;
  int64_t time_ns = 0;  // of the first sample, in generated code
};

// All that the Symbolizer's thread does, without the thread.
class NamingWork {
 public:
  struct Retired {
    LocationId id = kNone;
    CodePoint point;
  };

  NamingWork(ProfileWriter& writer, SymbolOptions options) : records_(writer), options_(std::move(options)) {}

  void add_module(ModuleId id, Module module);
  // `stamp` is the file's when the module was seen.
  void open_module(ModuleId id, Descriptor file, FileStamp stamp);
  void close_module(ModuleId id);
  void add_jit(ModuleId id, const JitProcess& process);
  void add_jitdump(ModuleId id, Descriptor file);
  void end_jit(ModuleId id);
  void add_synthetic(LocationId id, ModuleId module, const std::string& name);

  // Looks for changes in the files. Call it before each batch of locations, and now and then while
  // watching().
  void begin_batch();
  bool watching() const { return jits_.size() > ended_jits_.size(); }

  void write_location(LocationId id, CodePoint point, NameDetail detail);
  NamedFrames names_at(CodePoint point, NameDetail detail);

  // The locations whose address has passed to other code since the last call.
  std::vector<Retired> take_retired() { return std::exchange(retired_, {}); }
  void warn(std::string line) { warnings_.insert(std::move(line)); }
  std::vector<std::string> warnings();

 private:
  struct ElfModule {
    Module record;
    Descriptor file;
    FileStamp stamp;
    std::unique_ptr<ModuleSymbols> symbols;  // opened at the first request
    uint64_t checked_batch = 0;
    bool open = false;
  };
  struct JitModule {
    Module record;
    JitFiles files;
    JitLocations locations;
  };

  ModuleSymbols& symbols_of(ModuleId id, ElfModule& module);
  void poll(ModuleId id, JitModule& jit);
  void apply(ModuleId id, const JitLocations::Changes& changes);

  NameRecords records_;
  SymbolOptions options_;
  std::map<ModuleId, ElfModule> modules_;
  std::map<ModuleId, JitModule> jits_;
  std::deque<ModuleId> ended_jits_;
  std::vector<Retired> retired_;
  std::set<std::string> warnings_;
  uint64_t batch_ = 0;
};

}  // namespace prof
