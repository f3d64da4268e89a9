#pragma once

#include <sys/mman.h>
#include <sys/resource.h>

#include "preload/handler/system_call.h"

namespace prof {

// Owns the result of a system call that makes a descriptor.
class ScopedDescriptor {
 public:
  explicit ScopedDescriptor(long result) : fd_(static_cast<int>(result)) {}
  ScopedDescriptor(const ScopedDescriptor&) = delete;
  ScopedDescriptor& operator=(const ScopedDescriptor&) = delete;
  ~ScopedDescriptor() {
    if (fd_ >= 0) sys(SYS_close, fd_);
  }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

// Zeroed private memory that costs nothing until touched, or null.
inline char* map_memory(uint64_t size) {
  const long address =
      sys(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return address < 0 ? nullptr : to_pointer(address);
}

inline uint64_t soft_limit(int resource) {
  rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  sys(SYS_prlimit64, 0, resource, nullptr, &limit);
  return limit.rlim_cur;
}

}  // namespace prof
