#include "collector/base/regular_file.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <cerrno>

namespace prof::inline base {
namespace {

// Some files of /proc and /sys look regular, but block or act when they are read.
bool holds_plain_data(const Descriptor& file) {
  struct stat status {};
  struct statfs mount {};
  return fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode) && fstatfs(file.get(), &mount) == 0 &&
         mount.f_type != PROC_SUPER_MAGIC && mount.f_type != SYSFS_MAGIC && mount.f_type != TRACEFS_MAGIC &&
         mount.f_type != DEBUGFS_MAGIC;
}

}  // namespace

Descriptor open_regular_file(const std::string& path, int directory, int extra_flags) {
  // O_PATH does not act on the file, and pins it: the file that is checked is the file that is opened.
  return reopen(Descriptor(openat(directory, path.c_str(), O_PATH | O_CLOEXEC | extra_flags)), O_RDONLY);
}

Descriptor reopen(const Descriptor& file, int access) {
  if (!holds_plain_data(file)) return {};
  const std::string path = "/proc/self/fd/" + std::to_string(file.get());
  return Descriptor(open(path.c_str(), access | O_CLOEXEC | O_NONBLOCK));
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

}  // namespace prof::inline base
