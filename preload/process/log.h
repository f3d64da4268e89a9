#pragma once

#include "preload/handler/system_call.h"
#include "preload/process/text.h"

namespace prof {

inline bool g_debug = false;  // PROF_DEBUG

// One line on standard error. Paths are the program's text, so control characters are replaced.
template <class... Parts>
__attribute__((noinline, cold)) void say(Parts... parts) {
  char line[400];
  const size_t size = TextBuilder(line, sizeof line).add(parts...).size();
  for (size_t i = 0; i < size; ++i) {
    if (line[i] < ' ' || line[i] > '~') line[i] = '?';
  }
  line[size] = '\n';
  sys(SYS_write, 2, +line, size + 1);
}

template <class... Parts>
void debug(Parts... parts) {
  if (g_debug) say("prof[", sys(SYS_getpid), "/", sys(SYS_gettid), "]: ", parts...);
}

}  // namespace prof
