#include "preload/process/keeper.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>

#include "preload/handler/seccomp_filters.h"
#include "preload/handler/state.h"
#include "preload/process/environment.h"
#include "preload/process/resources.h"
#include "preload/process/signals.h"
#include "preload/process/text.h"

namespace prof {
namespace {

constexpr int kDismissal = SIGUSR1;

// 0 unless the name is a number.
long pid_named(const char* name) {
  long pid = 0;
  for (; *name >= '0' && *name <= '9'; ++name) pid = 10 * pid + (*name - '0');
  return *name == '\0' ? pid : 0;
}

// 0 unless /proc lists the processes of that namespace.
uint64_t own_pid_namespace() {
  char self[16] = {};
  sys(SYS_readlinkat, AT_FDCWD, +"/proc/self", +self, sizeof self - 1);
  struct stat status {};
  if (pid_named(self) == sys(SYS_getpid)) sys(SYS_newfstatat, AT_FDCWD, +"/proc/self/ns/pid", &status, 0);
  return status.st_ino;
}

// Calls `visit` with each process that kill(-1) is for, less those of the keeper's session. False if they
// cannot be listed.
template <class Visit>
bool for_each_other_process(Visit visit) {
  const ScopedDescriptor folder(sys(SYS_openat, AT_FDCWD, +"/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const long self = sys(SYS_getpid);
  alignas(dirent) char entries[1024];
  long size = 0;
  while ((size = sys(SYS_getdents64, folder.get(), +entries, sizeof entries)) > 0) {
    for (long at = 0; at < size;) {
      const auto& entry = *reinterpret_cast<const dirent*>(entries + at);
      at += entry.d_reclen;
      const long pid = pid_named(entry.d_name);
      if (pid > 1 && pid != self && sys(SYS_getsid, pid) != static_cast<long>(g_process.session.keeper_pid))
        visit(pid);
    }
  }
  return size == 0;
}

}  // namespace

void become_keeper() {
  // Neither the collector nor an orphan of its is left for process 1 to reap.
  sys(SYS_prctl, PR_SET_CHILD_SUBREAPER, 1);
  const KernelAction ignored{.handler = reinterpret_cast<SignalHandler>(address_of(SIG_IGN))};
  exchange_kernel_action(SIGCHLD, &ignored, nullptr);
}

void keep(long collector) {
  sys(SYS_chdir, +"/");
  // A search for the program by name, as by pgrep, must not find this copy of it.
  sys(SYS_prctl, PR_SET_NAME, +"prof-keeper");
  for (char** argument = initial_arguments(); *argument != nullptr; ++argument) {
    for (char* letter = *argument; *letter != '\0'; ++letter) *letter = '\0';
  }
  // A signal for many processes, as from kill(-1), has another code.
  const SignalMask dismissal = bit_of(kDismissal);
  for (siginfo_t info{}; info.si_code != SI_TKILL || info.si_pid != 1;)
    sys(SYS_rt_sigtimedwait, &dismissal, &info, nullptr, sizeof dismissal);
  // Process 1 would adopt a collector that outlived us, if only by a moment.
  if (collector > 0 && sys(SYS_wait4, collector, nullptr, WNOHANG, nullptr) == 0)
    sys(SYS_kill, collector, SIGKILL);
  while (sys(SYS_wait4, -1, nullptr, 0, nullptr) == -EINTR) {
  }
}

void note_keeper(long pid) {
  g_process.session.keeper_pid = pid;
  g_process.session.keeper_namespace = own_pid_namespace();
}

void dismiss_keeper(long pid) {
  sys(SYS_tgkill, pid, pid, kDismissal);
  while (sys(SYS_wait4, pid, nullptr, __WCLONE, nullptr) == -EINTR) {
  }
}

std::optional<long> signal_all_but_ours(int signal) {
  const uint64_t keepers = g_process.session.keeper_namespace;
  if (keepers == 0 || signal < 0 || signal >= NSIG || g_process.has_untried_filters ||
      judge_call(SYS_kill, {-1, signal}) != Verdict::allowed || own_pid_namespace() != keepers) {
    return std::nullopt;
  }
  // Ours ignore any other signal, and the kernel's call has the merit of being atomic.
  const bool one_by_one = signal == SIGKILL || signal == SIGSTOP;
  // A process may fork just before its signal comes, so go on until a pass finds the same ones as the last.
  constexpr int kMostPasses = 100;
  bool found = false;
  uint64_t last_digest = 0;
  for (int pass = 0; pass < (one_by_one ? kMostPasses : 1); ++pass) {
    uint64_t digest = 0;
    const bool listed = for_each_other_process([&](long pid) {
      found = true;
      digest = digest * 0x9e3779b97f4a7c15 + pid;
      if (one_by_one) sys(SYS_kill, pid, signal);
    });
    if (!listed) return std::nullopt;
    if (digest == last_digest) break;
    last_digest = digest;
  }
  if (!found) return -ESRCH;
  return one_by_one ? std::optional<long>(0) : std::nullopt;
}

}  // namespace prof
