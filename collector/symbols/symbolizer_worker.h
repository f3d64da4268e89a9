#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "collector/profile/row_hashes.h"
#include "collector/profile/row_queue.h"
#include "collector/symbols/jit/jit_files.h"
#include "collector/symbols/jit/jit_locations.h"
#include "collector/symbols/module_symbols.h"

namespace prof::symbols {

// Reads the files and writes the rows for a Symbolizer, whose thread is the only one to call it.
class SymbolizerWorker {
 public:
  SymbolizerWorker(RowQueue& rows, SymbolOptions options, bool carries_locations);

  void add_module(ModuleId id, Module module);
  // `stamp` is the file's when the module was seen.
  void open_module(ModuleId id, Descriptor file, FileStamp stamp, ProgramFolders folders);
  void close_module(ModuleId id);
  void forget_module(ModuleId id) { modules_.erase(id); }
  void add_jit(ModuleId id, const JitProcess& process);
  void add_jitdump(ModuleId id, Descriptor file);
  void end_jit(ModuleId id);

  // Looks for changes in the files. Call it before each batch of locations, and now and then while
  // watching().
  void begin_batch();
  // Frees what is no longer in use. `began_ns` is when the batch was taken: all older samples are symbolized.
  void end_batch(int64_t began_ns);
  bool watching() const { return jits_.size() > ended_jits_.size(); }
  // Forgets the locations, the functions and the warnings so far. Writes the `carried` locations again, with
  // ids from 0.
  void begin_generation(const std::vector<LocationId>& carried);
  uint64_t generation() const { return generation_; }

  void write_location(LocationId id, CodePoint point, SymbolDetail detail);
  void write_given(LocationId id, const Module& record,
                   SymbolizedFrame frame);  // its function has its module
  SymbolizedFrames frames_at(CodePoint point, SymbolDetail detail);

  // The addresses that have passed to other code since the last call.
  std::vector<CodePoint> take_retired() { return std::exchange(retired_, {}); }
  void warn(std::string line);
  std::vector<std::string> warnings();

 private:
  struct ElfModule {
    Module record;
    Descriptor file;
    FileStamp stamp;
    ProgramFolders folders;
    std::unique_ptr<ModuleSymbols> symbols;  // opened at the first request
    uint64_t checked_batch = 0;
    bool open = false;
  };
  struct JitModule {
    Module record;
    JitFiles files;
    JitLocations locations;
    int64_t ended_ns = 0;
  };

  Module record_of(ModuleId id) const;
  void put_module(ModuleId id, const Module& record);
  void take_warnings(ModuleId id, const std::vector<std::string>& lines);
  ModuleSymbols& symbols_of(ModuleId id, ElfModule& module);
  void put_location(LocationId id, ModuleId module, uint64_t address, SymbolizedFrames frames);
  void poll(ModuleId id, JitModule& jit);
  void prune(ModuleId id, JitModule& jit, int64_t now_ns);
  void apply(ModuleId id, const JitLocations::Changes& changes);

  RowQueue* rows_;
  Interner<Function> functions_;
  SymbolOptions options_;
  std::map<ModuleId, ElfModule> modules_;
  std::map<ModuleId, JitModule> jits_;
  std::deque<ModuleId> ended_jits_;
  std::unordered_map<ModuleId, Module> written_;    // the rows of this generation
  std::optional<std::vector<Location>> locations_;  // the same, if any may be carried
  std::vector<CodePoint> retired_;
  std::set<std::string> warnings_;
  int64_t dwarf_reviewed_ns_ = monotonic_now_ns();
  int64_t pages_released_ns_ = monotonic_now_ns();
  uint64_t batch_ = 0;
  uint64_t generation_ = 0;
};

}  // namespace prof::symbols
