// mlockall, which would change what our mappings cost.
#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>

#include "preload/handler/state.h"
#include "preload/process/next.h"
#include "preload/process/proc_files.h"
#include "preload/process/resources.h"
#include "preload/process/text.h"
#include "preload/wrappers/shared_bodies.h"

namespace prof {
namespace {

uint64_t read_hex(const char*& text) {
  uint64_t value = 0;
  for (; (*text >= '0' && *text <= '9') || (*text >= 'a' && *text <= 'f'); ++text) {
    value = value << 4 | static_cast<uint64_t>(*text <= '9' ? *text - '0' : *text - 'a' + 10);
  }
  return value;
}

bool has_flag(const char* flags, const char* flag) {
  return any_part(flags, ' ', ' ', [&](Slice part) { return part == Slice::of(flag); });
}

// Calls `visit` with each mapping that mark_sparse has not marked. False if they cannot be listed.
template <class Visit>
bool for_each_program_mapping(Visit visit) {
  const ScopedDescriptor list(sys(SYS_openat, AT_FDCWD, +"/proc/self/smaps", O_RDONLY | O_CLOEXEC));
  if (!list) return false;
  AddressRange mapping;
  for_each_line(list.get(), [&](const char* line) {
    if (const char* flags = after_prefix(line, "VmFlags:")) {
      const bool marked = has_flag(flags, "dd") && (has_flag(flags, "nh") || has_flag(flags, "rr"));
      if (!marked || !has_flag(flags, "nr")) visit(mapping);
    } else if (const uint64_t low = read_hex(line); *line++ == '-') {
      mapping = {low, read_hex(line)};
    }
  });
  return true;
}

// MCL_CURRENT would fill all our rings and mirrors, or fail because they count against RLIMIT_MEMLOCK. So
// the program's mappings are locked one by one. False if the plain call should be made instead, which is
// also how a program that is past its limit without us gets its error.
bool lock_program_mappings(int flags) {
  uint64_t total = 0;
  if (!for_each_program_mapping([&](AddressRange mapping) { total += mapping.size(); })) return false;
  if (total > soft_limit(RLIMIT_MEMLOCK)) {
    // Only a privileged process gets past this, and a mapping locked on fault costs nothing yet.
    if (sys(SYS_mlockall, MCL_CURRENT | MCL_ONFAULT) < 0) return false;
  }
  // As for mlockall, a mapping that cannot be filled is no error.
  for_each_program_mapping([&](AddressRange mapping) {
    sys(SYS_mlock2, mapping.low, mapping.size(), (flags & MCL_ONFAULT) != 0 ? MLOCK_ONFAULT : 0);
  });
  return (flags & MCL_FUTURE) == 0 || sys(SYS_mlockall, flags & ~MCL_CURRENT) == 0;
}

}  // namespace
}  // namespace prof

int prof::wrap_mlockall(decltype(&mlockall) next, int flags) {
  const bool valid = (flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)) == 0;
  if ((flags & MCL_FUTURE) != 0) g_locks_new_mappings.store(true, std::memory_order_relaxed);
  if (is_active() && valid && (flags & MCL_CURRENT) != 0 && lock_program_mappings(flags)) return 0;
  return next(flags);
}

PROF_EXPORT int mlockall(int flags) noexcept { return prof::wrap_mlockall(PROF_NEXT(mlockall), flags); }
