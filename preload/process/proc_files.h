// Reading text files of /proc, without allocating.
#pragma once

#include <fcntl.h>

#include <cstdint>

#include "preload/process/resources.h"
#include "preload/process/text.h"

namespace prof {

// Calls `visit` with the start of each line.
template <class Visit>
void for_each_line(int fd, Visit visit) {
  char line[160];
  size_t size = 0;
  char chunk[1024];
  for (long count = 0; (count = sys(SYS_read, fd, +chunk, sizeof chunk)) > 0;) {
    for (long i = 0; i < count; ++i) {
      if (chunk[i] == '\n') {
        line[size] = '\0';
        visit(line);
        size = 0;
      } else if (size + 1 < sizeof line) {
        line[size++] = chunk[i];
      }
    }
  }
}

// From the line that starts with `label`, or 0.
inline uint64_t number_in_file(const char* path, const char* label) {
  const ScopedDescriptor file(sys(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC));
  uint64_t number = 0;
  for_each_line(file.get(), [&](const char* line) {
    const char* digit = after_prefix(line, label);
    while (digit != nullptr && *digit == ' ') ++digit;
    for (; digit != nullptr && *digit >= '0' && *digit <= '9'; ++digit)
      number = 10 * number + static_cast<uint64_t>(*digit - '0');
  });
  return number;
}

}  // namespace prof
