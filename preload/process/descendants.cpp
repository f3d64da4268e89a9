#include "preload/process/descendants.h"

#include <alloca.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "preload/handler/seccomp_filters.h"
#include "preload/process/collector_launch.h"
#include "preload/process/connection.h"
#include "preload/process/events.h"
#include "preload/process/heap.h"
#include "preload/process/log.h"
#include "preload/process/memory_counts.h"
#include "preload/process/readable_memory.h"
#include "preload/shared/program_file.h"

namespace prof {
namespace {

using shared::Obstacle;

// The new image inherits our filters, but not our copy of them.
bool filter_would_kill() {
  if (!has_filters()) return false;
  // Every call that the library makes unasked, with the first argument where filters tend to look at it.
  static constexpr long kCalls[][2] = {{SYS_clock_gettime, CLOCK_MONOTONIC},
                                       {SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID},
                                       {SYS_connect},
                                       {SYS_faccessat},
                                       {SYS_fcntl},
                                       {SYS_fstat},
                                       {SYS_ftruncate},
                                       {SYS_get_robust_list},
                                       {SYS_getcwd},
                                       {SYS_getdents64},
                                       {SYS_geteuid},
                                       {SYS_getgid},
                                       {SYS_getpid},
                                       {SYS_getppid},
                                       {SYS_getsockopt},
                                       {SYS_gettid},
                                       {SYS_getuid},
                                       {SYS_getxattr},
                                       {SYS_madvise},
                                       {SYS_memfd_create},
                                       {SYS_mremap},
                                       {SYS_munlock},
                                       {SYS_newfstatat},
                                       {SYS_prctl, PR_GET_NAME},
                                       {SYS_prctl, PR_GET_SECCOMP},
                                       {SYS_prctl, PR_SET_PTRACER},
                                       {SYS_prlimit64},
                                       {SYS_readlinkat},
                                       {SYS_rt_sigaction},
                                       {SYS_rt_sigpending},
                                       {SYS_rt_sigprocmask},
                                       {SYS_rt_sigreturn},
                                       {SYS_sendmsg},
                                       {SYS_sigaltstack},
                                       {SYS_socket, AF_UNIX},
                                       {SYS_statfs},
                                       {SYS_timer_create},
                                       {SYS_timer_delete},
                                       {SYS_timer_settime}};
  for (const auto& call : kCalls) {
    if (judge_call(call[0], {call[1]}) == Verdict::fatal) return true;
  }
  return false;
}

bool is_missing_or_denied(long result) {
  return result == -ENOENT || result == -EACCES || result == -ENOTDIR;
}

bool has_other_build() {
  const Slice directory = Slice::of(library_path()).directory();
  const Slice name = library_name(Presence::other_build);
  const size_t capacity = directory.size + name.size + 1;
  char* path = static_cast<char*>(alloca(capacity));
  TextBuilder(path, capacity).add(directory, name);
  return sys(SYS_faccessat, AT_FDCWD, path, R_OK) == 0;
}

// The obstacle, and the build to preload unless that rules it out.
ExecPlan inspect_program(const char* path) {
  const bool may_hold_locks = !in_borrowed_process();
  const auto call = [](long number, long a, long b, long c, long d) { return sys(number, a, b, c, d); };
  shared::ProgramFile file(call, may_hold_locks);
  const Obstacle obstacle = file.inspect(path);
  if (shared::needs_preload_removed(obstacle)) return {obstacle};
  if (filter_would_kill()) return {Obstacle::seccomp_filter};
  const bool switches =
      file.libc() != shared::Libc::unknown &&
      Slice::of(shared::library_for(file.libc(), is_heap_build())) == library_name(Presence::other_build) &&
      has_other_build();
  // After chroot, or as another user, the loader would complain that it cannot open us.
  if (!switches && is_missing_or_denied(sys(SYS_faccessat, AT_FDCWD, library_path(), R_OK)))
    return {Obstacle::library_unreadable};
  return {.obstacle = obstacle == Obstacle::none && !can_reach_collector() ? Obstacle::collector_unreachable
                                                                           : obstacle,
          .presence = switches ? Presence::other_build : Presence::present};
}

bool is_other_session(const char* text) {
  shared::Session session{};
  return text != nullptr && shared::parse_session(text, session) && session.name != g_process.session.name;
}

const char* search_list() {
  const char* list = find_variable(environ, "PATH");
  return list != nullptr ? list : "/bin:/usr/bin";
}

bool announce(const char* path, const shared::ExecRecord& record) {
  debug("runs ", path, record.obstacle == Obstacle::none ? "" : ", unprofiled: ",
        record.obstacle == Obstacle::none ? "" : shared::describe(record.obstacle));
  return write_event(shared::RecordType::exec, record, Slice::of(path));
}

}  // namespace

ExecPlan plan_exec(const char* path, Environment environment) {
  const char* session = find_variable(environment, shared::kSessionVariable);
  if (is_other_session(session)) return {Obstacle::other_recording};
  const Slice listed = preloaded_library_name(environment);
  const bool preloaded = listed.size != 0;
  const ExecPlan found = inspect_program(path);
  const Obstacle obstacle = found.obstacle;
  if (shared::needs_preload_removed(obstacle)) return {obstacle, preloaded, Presence::absent};
  if (!preloaded && (g_process.session.flags & shared::kRestorePreload) == 0) {
    return {obstacle != Obstacle::none ? obstacle : Obstacle::preload_dropped};
  }
  const bool is_as_wanted =
      listed == library_name(found.presence) && session != nullptr && is_well_placed(environment);
  return {obstacle, !is_as_wanted, found.presence};
}

bool can_be_read(const char* text) { return ReadableMemory().holds_text(text); }

bool can_be_read(Environment environment) {
  ReadableMemory entries;
  ReadableMemory texts;
  for (Environment entry = environment; entry != nullptr; ++entry) {
    if (!entries.holds(entry, sizeof *entry)) return false;
    if (*entry == nullptr) break;
    if (!texts.holds_text(*entry)) return false;
  }
  return true;
}

bool is_executable(const char* path) {
  const long result = sys(SYS_faccessat, AT_FDCWD, path, F_OK);
  return result != -ENOENT && result != -ENOTDIR && result != -EFAULT && result != -ENAMETOOLONG;
}

size_t search_bytes(const char* name) {
  size_t longest = 1;
  any_part(search_list(), ':', ':', [&](Slice directory) {
    if (directory.size > longest) longest = directory.size;
    return false;
  });
  const size_t size = longest + text_length(name) + sizeof "/";
  return size < kPathBytes ? size : kPathBytes;
}

const char* search_path(const char* name, char* buffer, size_t capacity) {
  if (Slice::of(name).directory().size != 0) return name;
  const bool found = any_part(search_list(), ':', ':', [&](Slice directory) {
    TextBuilder(buffer, capacity).add(directory.size != 0 ? directory : Slice::of("."), "/", name);
    return sys(SYS_faccessat, AT_FDCWD, buffer, X_OK) == 0;
  });
  return found ? buffer : name;
}

bool announce_exec(const char* path, Obstacle obstacle) {
  const long pid = sys(SYS_getpid);
  shared::ExecRecord record = {
      .time_ns = now_ns(), .pid = pid > 0 ? static_cast<int32_t>(pid) : g_process.pid, .obstacle = obstacle};
  if (record.pid == g_process.pid) {
    record.process_cpu_ns = read_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    record.thread_cpu_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    record.memory = read_memory_counts();
  }
  const bool announced = announce(path, record);
  if (obstacle != Obstacle::none) complete_file_before_unprofiled_exec();
  return announced;
}

void announce_failed_exec() {
  write_event(shared::RecordType::exec_failed, shared::ExecFailedRecord{{}, now_ns()});
}

void announce_spawn(const char* path, Obstacle obstacle, int pid, int64_t time_ns) {
  announce(path, {.time_ns = time_ns, .pid = pid, .obstacle = obstacle});
}

// A fork that we did not see would write to its parent's ring while the parent does.
void announce_child_end(int pid, int status) {
  if (!shared::is_final_status(status) || !is_active() || in_borrowed_process()) return;
  write_event(shared::RecordType::child_end, shared::ChildEndRecord{{}, now_ns(), pid, status});
}

}  // namespace prof
