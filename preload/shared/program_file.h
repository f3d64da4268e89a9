// Tells from a program's file whether the library can be loaded into it. It allocates nothing, so the
// library can use it between vfork and exec; `prof record` uses it for the first command.
#pragma once

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include <cstddef>

#include "preload/shared/libraries.h"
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
      return "uses another libc than glibc or musl";
    case Obstacle::preload_dropped:
      return "LD_PRELOAD was dropped from its environment";
    case Obstacle::library_unreadable:
      return "libprof.so is not readable by its user or in its root";
    case Obstacle::seccomp_filter:
      return "a seccomp filter forbids system calls that profiling needs";
    case Obstacle::other_recording:
      return "recorded by another prof";
    case Obstacle::collector_unreachable:
      return "its network or user namespace cuts it off from the collector";
    case Obstacle::go_without_libc:
      return "it is Go without libc; build it with CGO_ENABLED=1 and -ldflags=-linkmode=external";
  }
  return "did not join the recording";
}

// `Call` makes a system call from a number and four longs, and gives a negative result on failure.
template <class Call>
class ProgramFile {
 public:
  explicit ProgramFile(Call call, bool may_hold_locks = false)
      : call_(call), may_hold_locks_(may_hold_locks) {}

  // Follows #! lines. A file that cannot be read or understood has no obstacle.
  Obstacle inspect(const char* path) {
    constexpr int kMaxInterpreters = 5;  // the kernel's limit
    for (int level = 0; level <= kMaxInterpreters; ++level) {
      struct stat status {};
      if (call_(SYS_newfstatat, AT_FDCWD, word(path), word(&status), 0) < 0 || !S_ISREG(status.st_mode))
        break;
      const bool privileged = gains_privileges(path, status);
      const long borrowed = may_hold_locks_ ? find_open_descriptor(status) : -1;
      const long fd = borrowed >= 0 ? borrowed : open(path);
      if (fd < 0) return privileged ? Obstacle::privileged : Obstacle::none;
      read_text(fd, 0);
      const bool script = text_[0] == '#' && text_[1] == '!';
      const Obstacle found = script ? Obstacle::none : inspect_elf(fd);
      if (fd != borrowed) close(fd);
      if (!script) return privileged && !needs_preload_removed(found) ? Obstacle::privileged : found;
      path = interpreter();
    }
    return Obstacle::none;
  }

  // After that.
  Libc libc() const { return libc_; }

 private:
  static long word(const void* pointer) { return reinterpret_cast<long>(pointer); }

  long open(const char* path) {
    return call_(SYS_openat, AT_FDCWD, word(path), O_RDONLY | O_CLOEXEC | O_NONBLOCK, 0);
  }
  void close(long fd) { call_(SYS_close, fd, 0, 0, 0); }

  // Closing a file drops all the process's record locks on it. It can hold one only if it has the file open.
  long find_open_descriptor(const struct stat& file) {
    const long folder = open("/proc/thread-self/fd");
    if (folder < 0) return -1;
    long found = -1;
    alignas(dirent64) char entries[512];
    for (long size = 0;
         found < 0 && (size = call_(SYS_getdents64, folder, word(entries), sizeof entries, 0)) > 0;) {
      for (long at = 0; at < size; at += reinterpret_cast<const dirent64*>(entries + at)->d_reclen) {
        const char* digit = entries + at + offsetof(dirent64, d_name);
        if (*digit == '.') continue;
        long fd = 0;
        for (; *digit != '\0'; ++digit) fd = 10 * fd + (*digit - '0');
        if (is_open_on(fd, file)) found = fd;
      }
    }
    close(folder);
    return found;
  }

  bool is_open_on(long fd, const struct stat& file) {
    struct stat status {};
    return call_(SYS_fstat, fd, word(&status), 0, 0) == 0 && status.st_ino == file.st_ino &&
           status.st_dev == file.st_dev && (call_(SYS_fcntl, fd, F_GETFL, 0, 0) & O_PATH) == 0;
  }

  void read_text(long fd, uint64_t offset) {
    const long size = call_(SYS_pread64, fd, word(text_), sizeof text_ - 1, static_cast<long>(offset));
    text_[size < 0 ? 0 : size] = '\0';
  }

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
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != kElfMachine) {
      return Obstacle::other_architecture;
    }
    Elf64_Phdr interpreter{};
    // The loader run as a command looks static, but then joins, which overrules this.
    if (!find_interpreter(fd, header, interpreter)) return Obstacle::statically_linked;
    read_text(fd, interpreter.p_offset);
    if (text_contains("ld-uClibc") || text_contains("/linker64")) return Obstacle::other_libc;
    libc_ = text_contains("ld-musl") ? Libc::musl : Libc::glibc;
    return Obstacle::none;
  }

  bool find_interpreter(long fd, const Elf64_Ehdr& header, Elf64_Phdr& found) {
    Elf64_Phdr batch[8];
    for (uint64_t done = 0; done < header.e_phnum;) {
      const long size = call_(SYS_pread64, fd, word(batch), sizeof batch,
                              static_cast<long>(header.e_phoff + done * sizeof found));
      if (size < static_cast<long>(sizeof found)) break;
      for (uint64_t i = 0; i < size / sizeof found && done < header.e_phnum; ++i, ++done) {
        found = batch[i];
        if (found.p_type == PT_INTERP) return true;
      }
    }
    return false;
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
  bool may_hold_locks_;
  Libc libc_ = Libc::unknown;
  char text_[256] = {};  // as much of a #! line as the kernel reads
};

}  // namespace prof::shared
