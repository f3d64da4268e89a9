#include "preload/handler/interrupted_calls.h"

#include <linux/futex.h>

#include <cerrno>

#include "preload/handler/signal_state.h"
#include "preload/handler/state.h"

namespace prof {
namespace {

// The calls that SA_RESTART governs. Others, such as fork, are restarted whatever the handler's flags.
bool obeys_restart_flag(const ucontext_t& context) {
  switch (call_number(context)) {
    case SYS_futex: {
      const long operation = call_argument(context, 1) & FUTEX_CMD_MASK;
      return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;
    }
      // clang-format off
    case SYS_read: case SYS_readv: case SYS_pread64: case SYS_preadv: case SYS_preadv2:
    case SYS_write: case SYS_writev: case SYS_pwrite64: case SYS_pwritev: case SYS_pwritev2:
    case kOpenCall: case SYS_openat: case SYS_openat2: case SYS_ioctl: case SYS_fcntl: case SYS_flock:
    case SYS_accept: case SYS_accept4: case SYS_connect: case SYS_recvfrom: case SYS_recvmsg: case SYS_recvmmsg:
    case SYS_sendto: case SYS_sendmsg: case SYS_sendmmsg: case SYS_sendfile: case SYS_splice: case SYS_tee:
    case SYS_vmsplice: case SYS_wait4: case SYS_waitid: case SYS_mq_timedsend: case SYS_mq_timedreceive:
    case SYS_getrandom:
      // clang-format on
      return true;
    default:
      return false;
  }
}

// The waits that go on as they were when they are made again. A timeout that the kernel does not count down
// would start afresh.
bool can_be_made_again(long number, const ucontext_t& context) {
  constexpr long kHasTimeout = 8;  // IORING_ENTER_EXT_ARG
  if (number == SYS_io_uring_enter) return (call_argument(context, 3) & kHasTimeout) == 0;
  if (number == kPollCall) return static_cast<int>(call_argument(context, 2)) <= 0;
  return number == SYS_ppoll || number == kSelectCall || number == SYS_pselect6;
}

enum class NextHandler : uint8_t { none, restarts, interrupts };

// The program's first that will run when we return.
NextHandler next_handler(const ucontext_t& context) {
  SignalMask pending = 0;
  sys(SYS_rt_sigpending, &pending, sizeof pending);
  pending &= ~mask_of(context.uc_sigmask) & ~sample_bit();
  for (int signal = 1; signal < NSIG; ++signal) {
    KernelAction action{};
    if ((pending & bit_of(signal)) != 0 && exchange_kernel_action(signal, nullptr, &action) == 0 &&
        is_function(action.handler))
      return (action.flags & SA_RESTART) != 0 ? NextHandler::restarts : NextHandler::interrupts;
  }
  return NextHandler::none;
}

}  // namespace

void undo_restart(ucontext_t& context) {
  if (obeys_restart_flag(context) && next_handler(context) == NextHandler::interrupts)
    finish_rewound_call(context, -EINTR);
}

void undo_interruption(ucontext_t& context) {
  // The tick may have fallen in the return from such a handler, and a program that has one copes with EINTR.
  if (g_process.has_interrupted_calls.load(std::memory_order_relaxed) ||
      g_process.has_go.load(std::memory_order_relaxed))
    return;
  const long number = repeatable_call_number(context);
  if (can_be_made_again(number, context) && next_handler(context) == NextHandler::none)
    rewind_call(context, number);
}

}  // namespace prof
