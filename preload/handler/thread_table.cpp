#include "preload/handler/thread_table.h"

#include "preload/handler/system_call.h"

namespace prof {
namespace {

// Only the thread that wrote an entry matches its owner, so nothing is ordered between threads.
struct Entry {
  std::atomic<uint64_t> owner;
  std::atomic<ThreadState*> thread;
};
PROF_LARGE Entry g_entries[shared::kMaxSlots]{};

// A fork inherits the entries of threads that it does not have.
uint64_t owner_key() { return uint64_t{g_process.number} << 32 | static_cast<uint32_t>(sys(SYS_gettid)); }

Entry& entry_of(const ThreadState& thread) {
  return g_entries[thread.slot - shared::slots_of(g_process.region)];
}

}  // namespace

void register_thread(ThreadState& thread) {
  entry_of(thread).thread.store(&thread, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  entry_of(thread).owner.store(owner_key(), std::memory_order_relaxed);
}

void unregister_thread(const ThreadState& thread) {
  entry_of(thread).owner.store(0, std::memory_order_relaxed);
}

ThreadState* thread_of_signal_stack(const ucontext_t& context) {
  const uint64_t top = address_of(context.uc_stack.ss_sp) + context.uc_stack.ss_size;
  const bool ours = context.uc_stack.ss_size == kSignalStackBytes && top % shared::kMinPageBytes == 0;
  return ours ? to_pointer<ThreadState>(top) : nullptr;
}

ThreadState* find_thread(const ucontext_t& context) {
  if (ThreadState* thread = thread_of_signal_stack(context))
    return thread->slot != nullptr ? thread : nullptr;
  const uint64_t key = owner_key();
  for (const Entry& entry : g_entries) {
    if (entry.owner.load(std::memory_order_relaxed) == key)
      return entry.thread.load(std::memory_order_relaxed);
  }
  return nullptr;
}

}  // namespace prof
