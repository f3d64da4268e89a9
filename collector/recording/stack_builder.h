#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "collector/capture/recorder.h"
#include "collector/profile/stack_table.h"
#include "collector/profile/writer.h"
#include "collector/recording/module_catalog.h"
#include "collector/recording/session_state.h"
#include "collector/symbols/symbolizer.h"
#include "collector/unwinding/unwind_checker.h"
#include "collector/unwinding/unwinder.h"

namespace prof {

// Turns snapshots into the profile's stacks.
class StackBuilder {
 public:
  // `catch_up` is Recorder::catch_up.
  StackBuilder(ProfileWriter& writer, Symbolizer& symbolizer, ModuleCatalog& modules, bool check_unwinding,
               std::function<void(RecordedProcess&)> catch_up);

  // Unwinds with the mappings of `time_ns`. memo.calls.truncation tells whether the stack is whole.
  StackId build(RecordedProcess& process, const Snapshot& snapshot, int64_t time_ns, StackMemo& memo);

  // The stack with one more frame, which is no code. `parent` may be kNone.
  StackId extend(StackId parent, Marker marker, const std::string& detail = "");

  StackNode node(StackId stack) const { return table_[stack]; }

  // Looks for a jitdump, in a process that has run generated code.
  void look_for_jitdump(RecordedProcess& process);

  // Lets go of the files that no process has mapped since `drained_ns`, up to which all samples are built.
  void close_unmapped_files(const Recorder& recorder, int64_t drained_ns);

  // Null without `check_unwinding`.
  const UnwindChecker* checker() const { return checker_.get(); }

 private:
  void refresh_mappings(RecordedProcess& process, int64_t sample_ns, RuntimeAddress wanted);
  void apply_maps(RecordedProcess& process, const ProcessMaps& maps, int64_t read_ns);
  StackId intern(RecordedProcess& process, int64_t time_ns, size_t reused, StackMemo& memo);
  StackId extend(StackId parent, LocationId location);
  void hand_to_symbolizer(CatalogModule& module);
  ModuleId jit_of(RecordedProcess& process);

  ProfileWriter& writer_;
  Symbolizer& symbolizer_;
  ModuleCatalog& modules_;
  std::function<void(RecordedProcess&)> catch_up_;
  Unwinder unwinder_;
  UnwindOptions options_;
  pid_t unwound_pid_ = 0;
  std::unique_ptr<UnwindChecker> checker_;
  StackTable table_;
};

}  // namespace prof
