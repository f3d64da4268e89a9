#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "collector/capture/captured_process.h"
#include "collector/interpreters/placement.h"
#include "collector/profile/row_queue.h"
#include "collector/profile/stack_table.h"
#include "collector/recording/mapping_history.h"
#include "collector/recording/module_catalog.h"
#include "collector/symbols/symbolizer.h"
#include "collector/unwinding/generated/generated_code.h"
#include "collector/unwinding/unwind_checker.h"
#include "collector/unwinding/unwinder.h"

namespace prof::recording {

// A thread's last stack, whose outer part the next one usually shares.
struct StackMemo {
  unwinding::CallStack calls;
  interpreters::Placement interpreted;
  std::vector<StackId> nodes;  // for each of the first frames, the stack that ends with it
  size_t started = 0;          // how many of the frames count: see count_started_frames
  bool truncated = false;
};

// A snapshot, and where and when it was taken.
struct StackSource {
  const capture::CapturedProcess& process;
  unwinding::Snapshot snapshot;
  int64_t time_ns = 0;
  const interpreters::InterpretedStacks* interpreted = nullptr;  // null if the thread cannot be walked
};

// A reading of /proc/PID/maps that has yet to be applied.
struct MapsReading {
  std::vector<MapsEntry> entries;
  int64_t time_ns = 0;
  int64_t collector_cpu_ns = 0;  // when the reading began
};

// Keeps each process's mappings, and turns snapshots into the profile's stacks.
class StackBuilder {
 public:
  StackBuilder(RowQueue& rows, symbols::Symbolizer& symbolizer, bool check_unwinding);

  void start_process(ProcessId process, ProcessId forked_from, int64_t time_ns);
  void end_process(ProcessId process);
  void offer_file(capture::ModuleFileSent sent) { modules_.offer(std::move(sent)); }
  unwinding::CodeMapping load(ProcessId process, pid_t proc_id, const capture::ModuleLoaded& module);
  // `index` is the one under which its layout was published.
  void add_interpreter(ProcessId process, uint32_t index,
                       std::shared_ptr<interpreters::Interpreter> interpreter);
  const interpreters::Interpreters& interpreters_of(ProcessId process) const {
    return processes_.at(process).interpreters;
  }
  std::string name_of(const unwinding::CodeMapping& file) const { return modules_.name_of(file.tag); }
  interpreters::CodeCache& codes() { return codes_; }
  void register_frames(ProcessId process, const capture::FramesRegistered& frames, int64_t time_ns);
  MappingHistory& mappings(ProcessId process) { return processes_.at(process).mappings; }

  // These five may run on several threads at once, each with its own Unwinder, while nothing else does.
  //
  // Unwinds into the memo with the mappings of the source's time, and stops at an address that lies in none.
  void unwind(unwinding::Unwinder& unwinder, const StackSource& source, StackMemo& memo);
  // Whether the process's maps should be read for that address, and applied before finish().
  bool wants_maps(const StackSource& source, const StackMemo& memo) const;
  // Unwinds past that address, if there was one. memo.calls.truncation tells whether the stack is whole.
  StackId finish(unwinding::Unwinder& unwinder, const StackSource& source, StackMemo& memo);
  const unwinding::AddressSpace& space_of(const StackSource& source) const;
  unwinding::UnwindOptions options_for(const StackSource& source, bool step_through_unmapped);

  MapsReading read_maps(const capture::CapturedProcess& process);
  // Gives the mappings that are new.
  std::vector<unwinding::CodeMapping> apply_maps(const StackSource& source, const MapsReading& maps,
                                                 const StackMemo& memo);

  // The stack with one more frame, which is no code. `parent` may be kNone.
  StackId extend(StackId parent, Marker marker, const std::string& detail = "");
  // Stack ids count from 0 again, and the symbolizer begins its next generation, with this task. Every
  // StackMemo's nodes have to be cleared. Gives the new ids of the `carried` stacks, by their old ones.
  std::unordered_map<StackId, StackId> begin_generation(symbols::Symbolizer::Task after_last_rows,
                                                        const std::vector<StackId>& carried);
  // The stack that finish() gave in an earlier generation, or a truncated one if its code may be gone.
  StackId intern_again(ProcessId process, int64_t time_ns, StackMemo& memo);
  size_t node_count() const { return table_.size(); }
  StackNode node(StackId stack) const { return table_[stack]; }

  // Looks for a jitdump, in a process that has run generated code.
  void look_for_jitdump(const capture::CapturedProcess& process);

  // Forgets the mappings of times before `drained_ns` and of ended processes, except where a fork may still
  // need them, and closes the files that are then unmapped.
  void forget_old_mappings(int64_t drained_ns, const std::unordered_set<ProcessId>& possible_fork_parents);

  // Null without `check_unwinding`.
  const unwinding::UnwindChecker* checker() const { return checker_.get(); }

 private:
  struct ProcessCode {
    MappingHistory mappings;
    int64_t maps_read_ns = 0;
    int64_t next_maps_read_ns = 0;
    ModuleId jit = kNone;
    std::set<uint64_t> jitdump_inodes;
    unwinding::GeneratedCode generated;
    interpreters::Interpreters interpreters;
    bool ended = false;
  };

  struct CachedLocation {
    uint64_t address = 0;         // for an interpreted frame, its code's serial and its line
    uint32_t tag = kNone;         // which it then is
    LocationId location = kNone;  // kNone in the profiler's own library
  };
  static constexpr unsigned kLocationCacheBits = 12;

  void add_jitdump(const capture::CapturedProcess& process, const MapsEntry& entry);
  template <class JitOf>
  StackId intern(StackMemo& memo, size_t reused, int64_t time_ns, JitOf jit);
  LocationId locate(const unwinding::UnwoundFrame& frame);
  LocationId locate(const interpreters::PlacedFrame& frame);
  CachedLocation& cached_location(uint64_t address, uint32_t tag);
  LocationId ask_for_location(const unwinding::UnwoundFrame& frame);
  void queue_nodes_from(size_t first);
  void hand_to_symbolizer(CatalogModule& module);
  ModuleId jit_of(const capture::CapturedProcess& process);

  RowQueue& rows_;
  symbols::Symbolizer& symbolizer_;
  ModuleCatalog modules_;
  std::unordered_map<ProcessId, ProcessCode> processes_;
  interpreters::CodeCache codes_;

  // finish() holds this while it uses the rest, the symbolizer, the catalog or a process's `jit`.
  std::mutex mutex_;
  std::unique_ptr<unwinding::UnwindChecker> checker_;
  StackTable table_;
  std::vector<CachedLocation> locations_ = std::vector<CachedLocation>(size_t{1} << kLocationCacheBits);
};

}  // namespace prof::recording
