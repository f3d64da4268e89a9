#include "collector/launch/first_stderr.h"

#include <fmt/core.h>
#include <sys/stat.h>

namespace prof {

FirstStderr::FirstStderr() {
  struct stat status {};
  is_file_ = fstat(STDERR_FILENO, &status) == 0 && S_ISREG(status.st_mode);
  // In a file we must share the program's offset, or it would write over our line.
  handle_.reset(is_file_ ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                         : open("/proc/self/fd/2", O_PATH | O_CLOEXEC));
}

bool FirstStderr::write(std::string_view line) const {
  const std::string path = fmt::format("/proc/self/fd/{}", handle_.get());
  const Descriptor stream =
      is_file_ ? handle_.duplicate()
               : Descriptor(open(path.c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  return ::write(stream.get(), line.data(), line.size()) > 0;
}

}  // namespace prof
