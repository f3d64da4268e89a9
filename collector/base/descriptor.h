#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "collector/base/shortage.h"

namespace prof::inline base {

// Owns a file descriptor. Given the result of a call that failed for lack of descriptors, it notes the
// shortage.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) { reset(fd); }
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    const int fd = other.release();
    reset();
    fd_ = fd;
    return *this;
  }
  ~Descriptor() { reset(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }
  Descriptor duplicate() const { return Descriptor(fcntl(fd_, F_DUPFD_CLOEXEC, 3)); }
  void reset() {
    if (fd_ >= 0) close(release());
  }
  void reset(int fd) {
    if (fd < 0 && (errno == EMFILE || errno == ENFILE)) note_if_shortage(errno);
    reset();
    fd_ = fd;
  }

 private:
  int fd_ = -1;
};

}  // namespace prof::inline base
