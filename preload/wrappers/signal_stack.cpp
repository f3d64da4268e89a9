// The program's alternate signal stack is only noted: the kernel keeps ours, since the program's may be too
// small for a second frame, or already unmapped. on_program_signal moves its handlers there.
#include <cerrno>
#include <csetjmp>
#include <csignal>

#include "preload/process/next.h"
#include "preload/process/readable_memory.h"
#include "preload/process/signals.h"
#include "preload/process/threads.h"
#include "preload/wrappers/shared_bodies.h"

namespace prof {
namespace {

constexpr int kAutoDisarm = static_cast<int>(1U << 31);  // SS_AUTODISARM

bool is_on_program_stack(const ThreadState& thread) {
  const uint64_t low = address_of(thread.program_signal_stack.ss_sp);
  return AddressRange{low, low + thread.program_signal_stack.ss_size}.contains(
      address_of(__builtin_frame_address(0)));
}

stack_t program_view(const ThreadState& thread) {
  stack_t stack = thread.program_signal_stack;
  if (stack.ss_size == 0) return {nullptr, SS_DISABLE, 0};
  if (is_on_program_stack(thread) && stack.ss_flags != kAutoDisarm) stack.ss_flags = SS_ONSTACK;
  return stack;
}

int check_new_stack(const ThreadState& thread, const stack_t* stack) {
  if (!ReadableMemory().holds(stack, sizeof *stack)) return EFAULT;
  const int mode = stack->ss_flags & ~kAutoDisarm;
  if (program_view(thread).ss_flags == SS_ONSTACK) return EPERM;
  if (mode != 0 && mode != SS_DISABLE && mode != SS_ONSTACK) return EINVAL;
  return mode != SS_DISABLE && stack->ss_size < kLeastSignalStackBytes ? ENOMEM : 0;
}

void set_program_stack(ThreadState& thread, stack_t stack) {
  if ((stack.ss_flags & SS_DISABLE) != 0) stack = {};
  stack.ss_flags &= kAutoDisarm;
  // Only the kernel can disarm a stack during a handler and arm it again after, so it gets this kind.
  if (stack.ss_flags == kAutoDisarm) {
    sys(SYS_sigaltstack, &stack, nullptr);
  } else if (thread.program_signal_stack.ss_flags == kAutoDisarm) {
    install_signal_stack(thread);
  }
  // A signal between these stores finds no stack, rather than half of each.
  thread.program_signal_stack.ss_size = 0;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  thread.program_signal_stack.ss_sp = stack.ss_sp;
  thread.program_signal_stack.ss_flags = stack.ss_flags;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  thread.program_signal_stack.ss_size = stack.ss_size;
}

}  // namespace
}  // namespace prof

int prof::wrap_sigaltstack(decltype(&sigaltstack) next, const stack_t* stack, stack_t* previous) {
  ThreadState* thread = t_thread;
  if (!is_active() || thread == nullptr || !has_signal_stack(*thread)) {
    return next(stack, previous);
  }
  const stack_t before = program_view(*thread);
  if (in_borrowed_process()) {
    const int result = next(stack, previous);
    if (result == 0 && previous != nullptr && address_of(previous->ss_sp) == thread->signal_stack.low) {
      *previous = before;
    }
    return result;
  }
  if (stack != nullptr) {
    if (const int error = check_new_stack(*thread, stack); error != 0) {
      errno = error;
      return -1;
    }
    set_program_stack(*thread, *stack);
  }
  if (previous == nullptr) return 0;
  // The kernel finds out whether it can be written.
  if (sys(SYS_sigaltstack, nullptr, previous) == -EFAULT) return next(nullptr, previous);
  *previous = before;
  return 0;
}

PROF_EXPORT int sigaltstack(const stack_t* stack, stack_t* previous) noexcept {
  return prof::wrap_sigaltstack(PROF_NEXT(sigaltstack), stack, previous);
}

// libc's would ask the kernel whether an alternate stack is in use, and abort on hearing that none is.
PROF_EXPORT void __longjmp_chk(sigjmp_buf target, int value) noexcept {
  const prof::ThreadState* thread = prof::t_thread;
  if (thread != nullptr && prof::is_on_program_stack(*thread)) PROF_NEXT(siglongjmp)(target, value);
  PROF_NEXT(__longjmp_chk)(target, value);
  __builtin_unreachable();
}
