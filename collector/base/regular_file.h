#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

#include "collector/base/descriptor.h"

namespace prof {

// Opens for reading; invalid unless the path leads to a regular file. A FIFO or a device is never opened.
Descriptor open_regular_file(const std::string& path, int directory = AT_FDCWD, int extra_flags = 0);

// Fewer bytes come back at the end of the file and on an error.
std::string read_file_range(const Descriptor& file, uint64_t offset, size_t size);

// Enough of a file's status to tell that it was written to.
struct FileStamp {
  bool regular = false;
  uid_t owner = 0;
  uint64_t size = 0;
  int64_t modified_unix_ns = 0;
  bool operator==(const FileStamp&) const = default;
};

FileStamp stamp_of(const Descriptor& file);

}  // namespace prof
