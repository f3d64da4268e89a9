// Hooks into glibc's loader. dlopen is not wrapped, as it resolves $ORIGIN and RUNPATH from its caller.
#include <dlfcn.h>

#include "preload/process/lifetime.h"
#include "preload/process/modules.h"
#include "preload/process/next.h"
#include "preload/process/rebinding.h"
#include "preload/process/threads.h"

// The start-up code of each library calls this, if anyone defines it, before the library's constructors.
// It is how we hear of dlopen, and it starts us before the constructors of the program's own libraries.
PROF_EXPORT void __gmon_start__() {
  prof::ensure_started();
  prof::notice_thread_library();
  prof::publish_module_changes();
  prof::rebind_to_wrappers(__builtin_return_address(0));
}

PROF_EXPORT int dlclose(void* library) noexcept {
  prof::publish_module_changes();
  const int result = PROF_NEXT(dlclose)(library);
  prof::publish_module_changes();
  return result;
}

// AddressSanitizer otherwise refuses to be loaded after us. A program's own definition comes first.
PROF_EXPORT const char* __asan_default_options() { return "verify_asan_link_order=0"; }
