#pragma once

#include <sys/mman.h>
#include <sys/resource.h>

#include <atomic>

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

// Keeps a large, mostly untouched mapping out of core dumps, and from costing 2 MB for one touched page.
// The marks are also how mlockall's wrapper knows our mappings, so a kernel without huge pages gets another.
inline void mark_sparse(uint64_t address, uint64_t size) {
  sys(SYS_madvise, address, size, MADV_DONTDUMP);
  if (sys(SYS_madvise, address, size, MADV_NOHUGEPAGE) < 0) sys(SYS_madvise, address, size, MADV_RANDOM);
}

// The program has asked for all new mappings to be locked, which also fills them.
inline std::atomic<bool> g_locks_new_mappings;

// Null on failure.
inline char* map_sparse_memory(uint64_t size) {
  const bool locked = g_locks_new_mappings.load(std::memory_order_relaxed);
  const int protection = locked ? PROT_NONE : PROT_READ | PROT_WRITE;
  const long address = sys(SYS_mmap, 0, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address < 0) return nullptr;
  mark_sparse(address, size);
  if (locked &&
      (sys(SYS_munlock, address, size) < 0 || sys(SYS_mprotect, address, size, PROT_READ | PROT_WRITE) < 0)) {
    sys(SYS_munmap, address, size);
    return nullptr;
  }
  return to_pointer(address);
}

inline uint64_t soft_limit(int resource) {
  rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  sys(SYS_prlimit64, 0, resource, nullptr, &limit);
  return limit.rlim_cur;
}

}  // namespace prof
