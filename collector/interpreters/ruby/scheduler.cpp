#include "collector/interpreters/ruby/scheduler.h"

namespace prof::interpreters::ruby {
namespace {

constexpr uint64_t kThreadInContext = 48;
constexpr uint64_t kRactorInThread = 24;
constexpr uint64_t kSearchedThreadBytes = 320;
constexpr uint64_t kSearchedRactorBytes = 1024;
constexpr uint64_t kSchedulerBytes = 192;  // with its mutex, conditions and queue

// The node after this one in a circular list, or 0 if it is on none.
uint64_t next_node(shared::ProgramMemory& memory, uint64_t node) {
  const uint64_t next = memory.word(node);
  return next != node && memory.word(next + sizeof next) == node ? next : 0;
}

// The member of the node's list that is nearest above `base`, or 0.
uint64_t find_head(shared::ProgramMemory& memory, uint64_t node, uint64_t base) {
  constexpr int kMostNodes = 4096;
  uint64_t head = node;
  uint64_t at = node;
  for (int count = 0; count < kMostNodes && at != 0; ++count) {
    at = next_node(memory, at);
    if (at == node) return head;
    if (at - base < head - base) head = at;
  }
  return 0;
}

}  // namespace

bool Scheduler::is_awaited(shared::ProgramMemory& memory, uint64_t context, uint64_t futex) {
  const uint64_t thread = memory.word(context + kThreadInContext);
  const uint64_t ractor = memory.word(thread + kRactorInThread);
  if (ractor == 0) return false;
  if (threads_in_ractor_ == 0) {
    const uint64_t offset = find_head(memory, thread, ractor) - ractor;
    if (offset > kSearchedRactorBytes) return false;
    threads_in_ractor_ = offset;
  }
  const auto is_in_scheduler = [&](uint64_t address) {
    return address - ractor - threads_in_ractor_ - 1 < kSchedulerBytes;
  };
  for (uint64_t offset = kRactorInThread; queue_node_in_thread_ == 0 && offset < kSearchedThreadBytes;
       offset += sizeof offset) {
    if (is_in_scheduler(find_head(memory, thread + offset, ractor))) queue_node_in_thread_ = offset;
  }
  return is_in_scheduler(futex) ||
         (queue_node_in_thread_ != 0 && next_node(memory, thread + queue_node_in_thread_) != 0);
}

}  // namespace prof::interpreters::ruby
