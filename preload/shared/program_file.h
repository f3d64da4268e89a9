// Tells from a program's file whether the library can be loaded into it. It allocates nothing, so the
// library can use it between vfork and exec; `prof record` uses it for the first command.
#pragma once

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include "preload/shared/records.h"

namespace prof::shared {

// The loader of these would complain of the preload, or refuse to run the program.
constexpr bool needs_preload_removed(Obstacle obstacle) {
  return obstacle == Obstacle::other_architecture || obstacle == Obstacle::other_libc ||
         obstacle == Obstacle::library_unreadable || obstacle == Obstacle::seccomp_filter;
}

constexpr const char* describe(Obstacle obstacle) {
  switch (obstacle) {
    case Obstacle::none:
      break;
    case Obstacle::statically_linked:
      return "statically linked";
    case Obstacle::privileged:
      return "setuid, setgid or with file capabilities";
    case Obstacle::other_architecture:
      return "32-bit, or for another architecture";
    case Obstacle::other_libc:
      return "uses another libc than glibc";
    case Obstacle::preload_dropped:
      return "LD_PRELOAD was dropped from its environment";
    case Obstacle::library_unreadable:
      return "libprof.so is not readable by its user or in its root";
    case Obstacle::seccomp_filter:
      return "a seccomp filter forbids system calls that profiling needs";
    case Obstacle::other_recording:
      return "recorded by another prof";
  }
  return "did not join the recording";
}

// `Call` makes a system call from a number and four longs, and gives a negative result on failure.
template <class Call>
class ProgramFile {
 public:
  explicit ProgramFile(Call call) : call_(call) {}

  // Follows #! lines. A file that cannot be read or understood has no obstacle.
  Obstacle inspect(const char* path) {
    constexpr int kMaxInterpreters = 5;  // the kernel's limit
    for (int level = 0; level <= kMaxInterpreters; ++level) {
      struct stat status {};
      if (call_(SYS_newfstatat, AT_FDCWD, word(path), word(&status), 0) < 0 || !S_ISREG(status.st_mode))
        break;
      const bool privileged = gains_privileges(path, status);
      const long fd = call_(SYS_openat, AT_FDCWD, word(path), O_RDONLY | O_CLOEXEC | O_NONBLOCK, 0);
      if (fd < 0) return privileged ? Obstacle::privileged : Obstacle::none;
      const long size = call_(SYS_pread64, fd, word(text_), sizeof text_ - 1, 0);
      text_[size < 0 ? 0 : size] = '\0';
      const bool script = text_[0] == '#' && text_[1] == '!';
      const Obstacle found = script ? Obstacle::none : inspect_elf(fd);
      call_(SYS_close, fd, 0, 0, 0);
      if (!script) return privileged && !needs_preload_removed(found) ? Obstacle::privileged : found;
      path = interpreter();
    }
    return Obstacle::none;
  }

 private:
  static long word(const void* pointer) { return reinterpret_cast<long>(pointer); }

  template <class T>
  bool read(long fd, T& value, uint64_t offset) {
    return call_(SYS_pread64, fd, word(&value), sizeof value, static_cast<long>(offset)) == sizeof value;
  }

  const char* interpreter() {
    char* start = text_ + 2;
    while (*start == ' ' || *start == '\t') ++start;
    char* end = start;
    while (*end != '\0' && *end != ' ' && *end != '\t' && *end != '\n') ++end;
    *end = '\0';
    return start;
  }

  bool gains_privileges(const char* path, const struct stat& status) {
    const long uid = call_(SYS_getuid, 0, 0, 0, 0);
    const bool gains = ((status.st_mode & S_ISUID) != 0 && status.st_uid != uid) ||
                       ((status.st_mode & S_ISGID) != 0 && status.st_gid != call_(SYS_getgid, 0, 0, 0, 0)) ||
                       (uid != 0 && call_(SYS_getxattr, word(path), word("security.capability"), 0, 0) > 0);
    struct statfs mount {};
    return gains &&
           (call_(SYS_statfs, word(path), word(&mount), 0, 0) < 0 || (mount.f_flags & ST_NOSUID) == 0);
  }

  Obstacle inspect_elf(long fd) {
    Elf64_Ehdr header{};
    if (text_[0] != ELFMAG0 || text_[1] != 'E' || text_[2] != 'L' || !read(fd, header, 0))
      return Obstacle::none;
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64) {
      return Obstacle::other_architecture;
    }
    for (uint64_t i = 0; i < header.e_phnum; ++i) {
      Elf64_Phdr segment{};
      if (!read(fd, segment, header.e_phoff + i * sizeof segment)) return Obstacle::none;
      if (segment.p_type != PT_INTERP) continue;
      const long size =
          call_(SYS_pread64, fd, word(text_), sizeof text_ - 1, static_cast<long>(segment.p_offset));
      text_[size < 0 ? 0 : size] = '\0';
      return text_contains("ld-musl") || text_contains("ld-uClibc") || text_contains("/linker64")
                 ? Obstacle::other_libc
                 : Obstacle::none;
    }
    // The loader run as a command looks the same, but then joins, which overrules this.
    return Obstacle::statically_linked;
  }

  bool text_contains(const char* part) const {
    for (const char* start = text_; *start != '\0'; ++start) {
      int i = 0;
      while (part[i] != '\0' && start[i] == part[i]) ++i;
      if (part[i] == '\0') return true;
    }
    return false;
  }

  Call call_;
  char text_[256] = {};  // as much of a #! line as the kernel reads
};

}  // namespace prof::shared
