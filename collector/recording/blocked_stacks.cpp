#include "collector/recording/blocked_stacks.h"

#include "collector/capture/system_clocks.h"

namespace prof {

bool runs_recorded_image(const RecordedThread& thread) {
  return thread.slot.state.load(std::memory_order_acquire) == shared::SlotState::live &&
         thread.slot.in_exec.load(std::memory_order_relaxed) == 0 && thread.process.end_ns == 0;
}

BlockedStack BlockedStacks::read(RecordedProcess& process, ThreadReader& reader,
                                 const SchedulerCounts& counts) {
  BlockedThread blocked;
  const ThreadReader::Status status = reader.read_blocked(counts, buffer_, blocked);
  if (status != ThreadReader::Status::blocked) return {status};

  Snapshot snapshot{.registers = Registers::from_sp_and_pc(blocked.at.sp, blocked.at.pc),
                    .stack_top = {reader.stack_top()}};
  (blocked.own_stack ? snapshot.stack : snapshot.foreign_stack) = {{blocked.stack_start}, blocked.stack};
  const StackId stack = stacks_.build(process, snapshot, monotonic_now_ns(), memo_);
  return {status,
          blocked.at.system_call,
          stack,
          std::move(blocked.labels),
          blocked.stack.size(),
          memo_.calls.truncation != Truncation::none};
}

}  // namespace prof
