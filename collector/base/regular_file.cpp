#include "collector/base/regular_file.h"

#include <sys/stat.h>

#include <cerrno>

namespace prof {

Descriptor open_regular_file(const std::string& path, int directory, int extra_flags) {
  struct stat status = {};
  if (fstatat(directory, path.c_str(), &status, 0) != 0 || !S_ISREG(status.st_mode)) return {};
  // Something else may have taken the path by now.
  Descriptor file(
      openat(directory, path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | extra_flags));
  if (!stamp_of(file).regular) return {};
  return file;
}

std::string read_file_range(const Descriptor& file, uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  size_t done = 0;
  while (done < size) {
    const ssize_t count = pread(file.get(), &bytes[done], size - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    done += static_cast<size_t>(count);
  }
  bytes.resize(done);
  return bytes;
}

FileStamp stamp_of(const Descriptor& file) {
  struct stat status = {};
  if (!file || fstat(file.get(), &status) != 0) return {};
  constexpr uint64_t kNsPerSecond = 1'000'000'000;
  // Unsigned, because a file's date can be anything.
  const uint64_t modified = static_cast<uint64_t>(status.st_mtim.tv_sec) * kNsPerSecond +
                            static_cast<uint64_t>(status.st_mtim.tv_nsec);
  return {S_ISREG(status.st_mode), status.st_uid, static_cast<uint64_t>(status.st_size),
          static_cast<int64_t>(modified)};
}

}  // namespace prof
