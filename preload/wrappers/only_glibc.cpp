// In libprof.so alone: the functions that a program might look for, and must not find, in musl.
#include <dlfcn.h>

#include <csignal>

#include "preload/handler/state.h"
#include "preload/process/next.h"
#include "preload/process/other_namespaces.h"

PROF_EXPORT void* dlmopen(Lmid_t name_space, const char* file, int flags) noexcept {
  const auto next = PROF_NEXT(dlmopen);
  if (!PROF_HAS_NEXT(dlmopen)) return nullptr;
  // As a tail call, it leaves the loader the caller that it would have had.
  if (!prof::is_active() || name_space == LM_ID_BASE ||
      prof::depends_on_caller(file, __builtin_return_address(0)))
    return next(name_space, file, flags);
  void* library = next(name_space, file, flags);
  if (library != nullptr) prof::follow_into_namespace(library);
  return library;
}

PROF_EXPORT sighandler_t ssignal(int number, sighandler_t handler) noexcept {
  return signal(number, handler);
}

PROF_EXPORT sighandler_t sysv_signal(int number, sighandler_t handler) noexcept {
  return __sysv_signal(number, handler);
}
