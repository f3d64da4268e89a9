// The ways to run another program. All of this may run after vfork, so it keeps to the stack.
#include <alloca.h>
#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "preload/process/clocks.h"
#include "preload/process/descendants.h"
#include "preload/process/next.h"
#include "preload/process/proc_files.h"
#include "preload/process/signals.h"
#include "preload/process/threads.h"
#include "preload/wrappers/shared_bodies.h"
#include "preload/wrappers/versioned.h"

namespace prof {
namespace {

// Calls `run` with the environment that the plan asks for.
template <class Run>
int with_environment(const ExecPlan& plan, Environment environment, Run run) {
  if (!plan.edits_environment) return run(environment);
  return run(edit_environment(environment, plan.presence, alloca(edited_environment_bytes(environment))));
}

template <class Exec>
int replace_image(const char* path, Environment environment, Exec exec) {
  if (!is_active() || !is_executable(path) || !can_be_read(environment)) return exec(environment);
  const ExecPlan plan = plan_exec(path, environment);
  if (t_thread != nullptr && !in_borrowed_process()) account_for_blocked_end(*t_thread);
  const bool announced = announce_exec(path, plan.obstacle);
  const SignalsForExec signals;
  const int result = with_environment(plan, environment, exec);
  if (announced) announce_failed_exec();
  return result;
}

// `spawn` gives an error number. `child_pid` is called if that is 0.
template <class Spawn, class ChildPid>
int spawn_program(const char* path, Environment environment, Spawn spawn, ChildPid child_pid) {
  if (!is_active() || !can_be_read(path) || !can_be_read(environment)) return spawn(environment);
  const ExecPlan plan = plan_exec(path, environment);
  const int64_t time_ns = now_ns();
  const int error = with_environment(plan, environment, spawn);
  if (error == 0) announce_spawn(path, plan.obstacle, child_pid(), time_ns);
  return error;
}

struct SpawnRequest {
  const char* name;
  const posix_spawn_file_actions_t* actions;
  const posix_spawnattr_t* attributes;
  char* const* arguments;
  Environment environment;
};

// 0 if unknown.
int pid_of_pidfd(int pidfd) {
  char path[sizeof "/proc/self/fdinfo/2147483647"];
  TextBuilder(path, sizeof path).add("/proc/self/fdinfo/", pidfd);
  return static_cast<int>(number_in_file(path, "Pid:\t"));
}

// The pidfd functions differ from the posix ones only in what they store.
int spawn_with(decltype(&posix_spawn) next, bool stores_pidfd, int* result, const char* path,
               const SpawnRequest& request) {
  int own_pid = 0;
  int* const stored = result != nullptr || stores_pidfd ? result : &own_pid;
  return spawn_program(
      path, request.environment,
      [&](Environment edited) {
        return next(stored, request.name, request.actions, request.attributes, request.arguments, edited);
      },
      [&] { return stored == nullptr ? 0
                   : stores_pidfd    ? pid_of_pidfd(*stored)
                                     : *stored; });
}

// libc starts the shell without passing through our wrappers, so its environment stays as it is. If the
// shell has the other libc, this build of the library serves it.
template <class Run>
auto run_shell(const char* command, Run run) {
  if (!is_active() || command == nullptr) return run();
  if (preloaded_library_name(environ).size == 0)
    announce_spawn("/bin/sh", shared::Obstacle::preload_dropped, 0, now_ns());
  return run();
}

// Calls `run` with the file that a search of PATH will find.
template <class Run>
int with_found_file(const char* name, Run run) {
  if (!is_active() || !can_be_read(name)) return run(name);
  const size_t capacity = search_bytes(name);
  return run(search_path(name, static_cast<char*>(alloca(capacity)), capacity));
}

template <class Exec>
int exec_descriptor(int fd, const char* relative, Environment environment, Exec exec) {
  if (!is_active() || !can_be_read(relative)) return exec(environment);
  if (relative[0] == '/' || fd == AT_FDCWD) return replace_image(relative, environment, exec);
  const size_t capacity = text_length(relative) + sizeof "/proc/self/fd/2147483647/";
  char* path = static_cast<char*>(alloca(capacity));
  TextBuilder(path, capacity).add("/proc/self/fd/", fd, relative[0] != '\0' ? "/" : "", relative);
  return replace_image(path, environment, exec);
}

// Gathers the arguments of the execl family. `rest` is left after their final null.
template <class Exec>
int with_argument_list(const char* first, va_list& rest, Exec exec) {
  va_list counting;
  va_copy(counting, rest);
  size_t size = 1;
  for (const char* argument = first; argument != nullptr; argument = va_arg(counting, const char*)) ++size;
  va_end(counting);
  auto** arguments = static_cast<char**>(alloca(size * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (size_t i = 1; i < size; ++i) arguments[i] = va_arg(rest, char*);
  return exec(arguments);
}

}  // namespace
}  // namespace prof

using prof::Environment;

int prof::wrap_execve(decltype(&execve) next, const char* path, char* const* arguments,
                      Environment environment) {
  return replace_image(path, environment, [&](Environment edited) { return next(path, arguments, edited); });
}

PROF_EXPORT int execve(const char* path, char* const* arguments, Environment environment) noexcept {
  return prof::wrap_execve(PROF_NEXT(execve), path, arguments, environment);
}

PROF_EXPORT int execvpe(const char* name, char* const* arguments, Environment environment) noexcept {
  return prof::with_found_file(name, [&](const char* path) {
    return prof::replace_image(
        path, environment, [&](Environment edited) { return PROF_NEXT(execvpe)(name, arguments, edited); });
  });
}

PROF_EXPORT int fexecve(int fd, char* const* arguments, Environment environment) noexcept {
  return prof::exec_descriptor(fd, "", environment,
                               [&](Environment edited) { return PROF_NEXT(fexecve)(fd, arguments, edited); });
}

int prof::wrap_execveat(ExecAt next, int fd, const char* path, char* const* arguments,
                        Environment environment, int flags) {
  return exec_descriptor(fd, path, environment,
                         [&](Environment edited) { return next(fd, path, arguments, edited, flags); });
}

PROF_EXPORT_VERSION(execveat, "GLIBC_2.34");
PROF_EXPORT int prof_versioned_execveat(int fd, const char* path, char* const* arguments,
                                        Environment environment, int flags) noexcept {
  return prof::wrap_execveat(PROF_NEXT_AS(execveat, prof_versioned_execveat), fd, path, arguments,
                             environment, flags);
}

PROF_EXPORT int execv(const char* path, char* const* arguments) noexcept {
  return execve(path, arguments, environ);
}

PROF_EXPORT int execvp(const char* name, char* const* arguments) noexcept {
  return execvpe(name, arguments, environ);
}

PROF_EXPORT int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = prof::with_argument_list(first, rest, [&](char** all) { return execv(path, all); });
  va_end(rest);
  return result;
}

PROF_EXPORT int execlp(const char* name, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = prof::with_argument_list(first, rest, [&](char** all) { return execvp(name, all); });
  va_end(rest);
  return result;
}

PROF_EXPORT int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = prof::with_argument_list(
      first, rest, [&](char** all) { return execve(path, all, va_arg(rest, Environment)); });
  va_end(rest);
  return result;
}

PROF_EXPORT int posix_spawn(pid_t* pid, const char* path, const posix_spawn_file_actions_t* actions,
                            const posix_spawnattr_t* attributes, char* const* arguments,
                            Environment environment) {
  return prof::spawn_with(PROF_NEXT(posix_spawn), false, pid, path,
                          {path, actions, attributes, arguments, environment});
}

PROF_EXPORT int posix_spawnp(pid_t* pid, const char* name, const posix_spawn_file_actions_t* actions,
                             const posix_spawnattr_t* attributes, char* const* arguments,
                             Environment environment) {
  return prof::with_found_file(name, [&](const char* path) {
    return prof::spawn_with(PROF_NEXT(posix_spawnp), false, pid, path,
                            {name, actions, attributes, arguments, environment});
  });
}

PROF_EXPORT_VERSION(pidfd_spawn, "GLIBC_2.39");
PROF_EXPORT int prof_versioned_pidfd_spawn(int* pidfd, const char* path,
                                           const posix_spawn_file_actions_t* actions,
                                           const posix_spawnattr_t* attributes, char* const* arguments,
                                           Environment environment) {
  return prof::spawn_with(PROF_NEXT_AS(pidfd_spawn, posix_spawn), true, pidfd, path,
                          {path, actions, attributes, arguments, environment});
}

PROF_EXPORT_VERSION(pidfd_spawnp, "GLIBC_2.39");
PROF_EXPORT int prof_versioned_pidfd_spawnp(int* pidfd, const char* name,
                                            const posix_spawn_file_actions_t* actions,
                                            const posix_spawnattr_t* attributes, char* const* arguments,
                                            Environment environment) {
  return prof::with_found_file(name, [&](const char* path) {
    return prof::spawn_with(PROF_NEXT_AS(pidfd_spawnp, posix_spawn), true, pidfd, path,
                            {name, actions, attributes, arguments, environment});
  });
}

PROF_EXPORT int system(const char* command) {
  const int status = prof::run_shell(command, [&] { return PROF_NEXT(system)(command); });
  if (command != nullptr) prof::announce_shell_end(status);
  return status;
}

PROF_EXPORT FILE* popen(const char* command, const char* mode) {
  return prof::run_shell(command, [&] { return PROF_NEXT(popen)(command, mode); });
}
