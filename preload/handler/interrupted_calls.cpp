#include "preload/handler/interrupted_calls.h"

#include <linux/futex.h>

#include <cerrno>

#include "preload/handler/signal_state.h"

namespace prof {
namespace {

// The calls that SA_RESTART governs. Others, such as fork, are restarted whatever the handler's flags.
bool obeys_restart_flag(const ucontext_t& context) {
  switch (call_register(context)) {
    case SYS_futex: {
      const long operation = call_argument(context, 1) & FUTEX_CMD_MASK;
      return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;
    }
      // clang-format off
    case SYS_read: case SYS_readv: case SYS_pread64: case SYS_preadv: case SYS_preadv2:
    case SYS_write: case SYS_writev: case SYS_pwrite64: case SYS_pwritev: case SYS_pwritev2:
    case SYS_open: case SYS_openat: case SYS_openat2: case SYS_ioctl: case SYS_fcntl: case SYS_flock:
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

bool next_handler_interrupts(const ucontext_t& context) {
  SignalMask pending = 0;
  if (sys(SYS_rt_sigpending, &pending, sizeof pending) < 0) return false;
  pending &= ~mask_of(context.uc_sigmask);
  for (int signal = 1; signal < NSIG; ++signal) {
    KernelAction action{};
    if ((pending & bit_of(signal)) != 0 && exchange_kernel_action(signal, nullptr, &action) == 0 &&
        is_function(action.handler) && signal != shared::kSampleSignal) {
      return (action.flags & SA_RESTART) == 0;
    }
  }
  return false;
}

}  // namespace

void undo_restart(ucontext_t& context) {
  if (obeys_restart_flag(context) && next_handler_interrupts(context)) finish_rewound_call(context, -EINTR);
}

}  // namespace prof
