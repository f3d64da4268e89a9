// Hooks into the loader. dlopen is not wrapped, as it resolves $ORIGIN and RUNPATH from its caller.
#include <dlfcn.h>

#include "preload/process/lifetime.h"
#include "preload/process/modules.h"
#include "preload/process/next.h"
#include "preload/process/other_namespaces.h"
#include "preload/process/rebinding.h"

// The start-up code of each library calls this, if anyone defines it, before the library's constructors.
// It is how we hear of dlopen, and it starts us before the constructors of the program's own libraries.
PROF_EXPORT void __gmon_start__() {
  prof::ensure_started();
  prof::publish_module_changes();
  prof::rebind_to_wrappers(__builtin_return_address(0));
}

PROF_EXPORT void* dlmopen(Lmid_t name_space, const char* file, int flags) noexcept {
  // As a tail call, it leaves the loader the caller that it would have had.
  if (!prof::is_active() || name_space == LM_ID_BASE ||
      prof::depends_on_caller(file, __builtin_return_address(0)))
    return PROF_NEXT(dlmopen)(name_space, file, flags);
  void* library = PROF_NEXT(dlmopen)(name_space, file, flags);
  if (library != nullptr) prof::follow_into_namespace(library);
  return library;
}

PROF_EXPORT int dlclose(void* library) noexcept {
  prof::publish_module_changes();
  const int result = PROF_NEXT(dlclose)(library);
  prof::publish_module_changes();
  return result;
}

// AddressSanitizer otherwise refuses to be loaded after us. A program's own definition comes first.
PROF_EXPORT const char* __asan_default_options() { return "verify_asan_link_order=0"; }
