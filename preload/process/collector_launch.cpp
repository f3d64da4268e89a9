#include "preload/process/collector_launch.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "preload/process/connection.h"
#include "preload/process/environment.h"
#include "preload/process/heap.h"
#include "preload/process/keeper.h"
#include "preload/process/log.h"
#include "preload/process/modules.h"
#include "preload/process/resources.h"
#include "preload/process/signals.h"

namespace prof {
namespace {

constexpr int kAnswerDescriptor = 3;
constexpr timespec kAnswerTimeout = {10, 0};  // a cold disk on a loaded machine
constexpr int64_t kExitWaitNs = 10'000'000'000;
// A collector that is silent for this long is dead or stopped. A reader still waits for the file's lock.
constexpr int64_t kStaleHeartbeatNs = 1'000'000'000;
constexpr timespec kHeartbeatPoll = {0, 50'000'000};

long poll_one(pollfd& descriptor, timespec timeout) {
  return sys(SYS_ppoll, &descriptor, 1, &timeout, nullptr);
}

bool find_collector(char (&path)[kPathBytes]) {
  char library[kPathBytes];
  const ScopedDescriptor file(sys(SYS_openat, AT_FDCWD, library_path(), O_PATH | O_CLOEXEC));
  TextBuilder(path, sizeof path).add("/proc/self/fd/", file.get());
  const long size =
      sys(SYS_readlinkat, AT_FDCWD, +path, +library, sizeof library);  // follows links to the real tree
  const Slice real = size > 0 ? Slice{library, static_cast<size_t>(size)} : Slice::of(library_path());
  for (const char* relative : {"../bin/prof", "prof", "../../bin/prof"}) {
    TextBuilder(path, sizeof path).add(real.directory(), relative);
    if (sys(SYS_faccessat, AT_FDCWD, +path, X_OK) == 0) return true;
  }
  return false;
}

void close_descriptors_from(int first) {
  if (sys(SYS_close_range, first, ~0U, 0) == 0) return;
  constexpr uint64_t kMostDescriptors = 1 << 20;
  const uint64_t limit = soft_limit(RLIMIT_NOFILE);
  for (uint64_t fd = first; fd < limit && fd < kMostDescriptors; ++fd) sys(SYS_close, fd);
}

[[noreturn]] void exit_now() {
  for (;;) sys(SYS_exit_group, 0);
}

bool needs_keeper() { return g_process.pid == 1; }

// After unshare or setns. Our first child might be process 1 there, whose exit ends the namespace.
bool forks_into_other_pid_namespace() {
  struct stat own {};
  struct stat children {};
  const char* link = "/proc/self/ns/pid_for_children";
  if (sys(SYS_newfstatat, AT_FDCWD, link, &children, AT_SYMLINK_NOFOLLOW) < 0) return false;
  sys(SYS_newfstatat, AT_FDCWD, link, &children, 0);  // fails until there is a process 1
  return sys(SYS_newfstatat, AT_FDCWD, +"/proc/self/ns/pid", &own, 0) == 0 && own.st_ino != children.st_ino;
}

// The collector keeps none of the program's descriptors.
[[noreturn]] void become_collector(const char* path, const char* pid, int answer, const int (&pipe)[2]) {
  const long kept = sys(SYS_fcntl, answer, F_DUPFD, kAnswerDescriptor + 1);
  for (const int fd : {0, 1, pipe[0], pipe[1]}) sys(SYS_close, fd);
  for (long fd = 0; fd >= 0 && fd < kAnswerDescriptor;) fd = sys(SYS_openat, AT_FDCWD, +"/dev/null", O_RDWR);
  sys(SYS_dup3, kept, kAnswerDescriptor, 0);
  close_descriptors_from(kAnswerDescriptor + 1);
  for (int signal = 1; signal < NSIG; ++signal) {
    const KernelAction by_default{};
    exchange_kernel_action(signal, &by_default, nullptr);
  }
  change_mask(SIG_SETMASK, 0);

  const char* arguments[] = {
      path,   "collect", "--pid", pid, "--program", program_path(), is_heap_build() ? "--heap" : nullptr,
      nullptr};
  if (char* storage = map_memory(edited_environment_bytes(current_environment()))) {
    char** environment = edit_environment(current_environment(), Presence::absent, storage);
    // The program's other preloads, such as a sanitizer or an allocator, are not meant for the collector.
    for (char** entry = environment; *entry != nullptr; ++entry) {
      if (after_prefix(*entry, "LD_PRELOAD=") != nullptr) (*entry)[sizeof "LD_PRELOAD"] = '\0';
    }
    const long error = sys(SYS_execve, path, +arguments, environment);
    say("prof: cannot run ", path, " (errno ", -error, "); the program runs unprofiled");
  }
  exit_now();
}

// The first child has no exit signal, so the program gets no SIGCHLD. Its child is adopted elsewhere, or it
// stays as the keeper. Its new session is out of reach of the terminal's signals.
long spawn_detached(const char* path, const int (&pipe)[2]) {
  char pid[16];
  TextBuilder(pid, sizeof pid).add(g_process.pid);
  int was_subreaper = 0;
  sys(SYS_prctl, PR_GET_CHILD_SUBREAPER, &was_subreaper);
  if (was_subreaper != 0) sys(SYS_prctl, PR_SET_CHILD_SUBREAPER, 0);
  const SignalMask mask = change_mask(SIG_SETMASK, ~SignalMask{0});

  const long child = sys(SYS_clone, 0, 0, 0, 0, 0);
  if (child == 0) {
    sys(SYS_setsid);
    if (needs_keeper()) become_keeper();
    const long collector = sys(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (collector == 0) become_collector(path, pid, pipe[1], pipe);
    if (collector < 0)
      say("prof: cannot start the collector (errno ", -collector, "); the program runs unprofiled");
    if (needs_keeper()) {
      close_descriptors_from(0);
      keep(collector);
    }
    exit_now();
  }
  if (child > 0 && !needs_keeper()) sys(SYS_wait4, child, nullptr, __WCLONE, nullptr);

  change_mask(SIG_SETMASK, mask);
  if (was_subreaper != 0) sys(SYS_prctl, PR_SET_CHILD_SUBREAPER, 1);
  return child;
}

// Reads to the end of the pipe, by when the collector has let go of standard error too.
bool read_session(int pipe) {
  // Room for three variables of the kernel's greatest length. The environment goes on pointing into it.
  constexpr size_t kCapacity = 512 << 10;
  char* text = map_sparse_memory(kCapacity);
  if (text == nullptr) return false;
  for (size_t size = 0; size + 2 < kCapacity;) {
    pollfd readable = {pipe, POLLIN, 0};
    const long ready = poll_one(readable, kAnswerTimeout);
    if (ready == -EINTR) continue;
    if (ready <= 0) say("prof: the collector did not answer; the program runs unprofiled");
    const long received = ready > 0 ? sys(SYS_read, pipe, text + size, kCapacity - 2 - size) : 0;
    if (received <= 0) break;
    size += received;
  }
  if (!shared::parse_session(text, g_process.session)) return false;
  set_exported_entries(text + shared::kSessionTextLength + 1);
  return true;
}

// A fork may have the same pid in another namespace. The collector answers any other such process at once.
bool started_collector() {
  return g_process.number == 0 && g_process.session.waiting_pid == static_cast<uint64_t>(g_process.pid) &&
         !in_borrowed_process();
}

bool wait_for_complete_file(shared::MessageType request) {
  const int64_t began = now_ns();
  if (began == 0) return false;
  shared::RegionHeader& region = *g_process.region;
  // Process 1 may have asked before.
  if (needs_keeper() && region.failure[0] == '\0') region.file_complete.store(0);
  const bool listening = send_message(request) == 0;
  while (region.file_complete.load(std::memory_order_acquire) == 0) {
    if (!listening) return false;
    if (sys(SYS_futex, &region.file_complete, FUTEX_WAIT, 0, &kHeartbeatPoll) == -EPERM) return false;
    const int64_t now = now_ns();
    const int64_t heartbeat = region.heartbeat_ns.load(std::memory_order_relaxed);
    if (now - began > kExitWaitNs || now - (heartbeat != 0 ? heartbeat : began) > kStaleHeartbeatNs)
      return false;
  }
  return true;
}

}  // namespace

bool launch_collector() {
  if (forks_into_other_pid_namespace()) {
    say("prof: a collector would start in another pid namespace, so the program runs unprofiled; "
        "use unshare --fork");
    return false;
  }
  char path[kPathBytes];
  if (!find_collector(path)) {
    say("prof: no ../bin/prof beside ", library_path(), "; the program runs unprofiled");
    return false;
  }
  int pipe[2];
  long result = sys(SYS_pipe2, +pipe, O_CLOEXEC);
  const ScopedDescriptor answer(result < 0 ? result : pipe[0]);
  if (answer) {
    result = spawn_detached(path, pipe);
    sys(SYS_close, pipe[1]);
  }
  if (result < 0) say("prof: cannot start the collector (errno ", -result, "); the program runs unprofiled");
  if (result < 0) return false;
  if (!read_session(answer.get())) {
    if (needs_keeper()) dismiss_keeper(result);
    return false;
  }
  if (needs_keeper()) note_keeper(result);
  g_process.session.waiting_pid = g_process.pid;
  debug("started the collector, pid ", g_process.session.collector_pid);
  return true;
}

void complete_file_before_unprofiled_exec() {
  if (needs_keeper() && started_collector()) wait_for_complete_file(shared::MessageType::leaving);
}

void complete_file_before_exit() {
  if (!started_collector() || !wait_for_complete_file(shared::MessageType::exiting)) return;
  const shared::RegionHeader& region = *g_process.region;
  // A stream that is full would hold up the exit, and one without a reader would raise SIGPIPE.
  pollfd stream = {2, POLLOUT, 0};
  if (region.failure[0] != '\0' && poll_one(stream, {}) == 1 && stream.revents == POLLOUT) {
    say("prof: ", +region.failure);
  }
}

}  // namespace prof
