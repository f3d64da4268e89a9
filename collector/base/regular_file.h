#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

#include "collector/base/descriptor.h"

namespace prof::inline base {

// Opens for reading; invalid unless the path leads to a regular file. A FIFO, a device or a file of /proc or
// /sys is never opened, so any path is safe. With O_NOFOLLOW a symbolic link is refused too. It needs /proc.
Descriptor open_regular_file(const std::string& path, int directory = AT_FDCWD, int extra_flags = 0);

// A new open file for the same regular file, which shares no offset or lock with the first. It refuses what
// open_regular_file does.
Descriptor reopen(const Descriptor& file, int access);

// Fewer bytes come back at the end of the file and on an error.
std::string read_file_range(const Descriptor& file, uint64_t offset, size_t size);

// Files are dated by a clock that lags by up to a kernel tick, and processes are dated in ticks of 10 ms.
inline constexpr int64_t kFileClockSlackNs = 20'000'000;

// Enough of a file's status to tell that it was written to.
struct FileStamp {
  bool regular = false;
  uid_t owner = 0;
  uint64_t size = 0;
  int64_t modified_unix_ns = 0;
  bool operator==(const FileStamp&) const = default;
};

FileStamp stamp_of(const Descriptor& file);

}  // namespace prof::inline base
