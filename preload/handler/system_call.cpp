#include "preload/handler/system_call.h"

#include <cerrno>

#include "preload/handler/machine.h"
#include "preload/handler/seccomp_filters.h"

namespace prof {

long checked_system_call(long number, const CallArguments& arguments) {
  if (judge_call(number, arguments) != Verdict::allowed) return -EPERM;
  return prof_system_call(number, arguments);
}

}  // namespace prof
