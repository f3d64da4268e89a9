#include "preload/process/runtime_flags.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "preload/process/environment.h"
#include "preload/process/loaded_module.h"

namespace prof {
namespace {

bool has_symbol(const char* name) {
  bool found = false;
  for_each_module(
      [&](const dl_phdr_info& module) { return found = DynamicSection(module).find(name) != nullptr; });
  return found;
}

bool can_write_in(const char* folder) { return sys(SYS_faccessat, AT_FDCWD, folder, W_OK | X_OK) == 0; }

bool can_write_perf_map() {
  char path[32];
  TextBuilder(path, sizeof path).add("/tmp/perf-", sys(SYS_getpid), ".map");
  struct stat status {};
  if (sys(SYS_newfstatat, AT_FDCWD, +path, &status, AT_SYMLINK_NOFOLLOW) < 0) return can_write_in("/tmp");
  return S_ISREG(status.st_mode) && status.st_uid == sys(SYS_geteuid) &&
         sys(SYS_faccessat, AT_FDCWD, +path, W_OK) == 0;
}

// A script may have put its own flags on either side of ours.
void blank_first_word(const char* variable, const char* ours) {
  for (const char* at = find_variable(current_environment(), variable); at != nullptr && *at != '\0'; ++at) {
    if (after_prefix(at, ours) == nullptr) continue;
    for (char* letter = const_cast<char*>(at); *letter != ' '; ++letter) *letter = ' ';
    return;
  }
}

}  // namespace

// Without its map V8 aborts, and the JVM complains on standard output. V8 also opens a log in the working
// folder, and where it cannot, prints that there.
void take_back_harmful_runtime_flags() {
  if ((g_process.session.flags & shared::kJit) == 0) return;
  if (has_symbol("node_module_register") && !(can_write_perf_map() && can_write_in(".")))
    blank_first_word("NODE_OPTIONS", shared::kNodeMapFlags);
  if (has_symbol("JLI_Launch") && !can_write_perf_map())
    blank_first_word("JAVA_TOOL_OPTIONS", shared::kJvmMapFlags);
}

}  // namespace prof
