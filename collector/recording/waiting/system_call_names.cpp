#include "collector/recording/waiting/system_call_names.h"

#include <sys/syscall.h>

#include <string_view>

#include "preload/shared/kernel_abi.h"

namespace prof::recording {
namespace {

struct NamedCall {
  long number;
  std::string_view name;
};

// clang-format off
#define CALL(name) NamedCall{SYS_##name, #name}
constexpr NamedCall kWaitingCalls[] = {
    // Locks, sleeps and signals.
    CALL(futex), CALL(flock), CALL(fcntl), CALL(semop), CALL(semtimedop), CALL(nanosleep), CALL(clock_nanosleep),
    CALL(rt_sigsuspend), CALL(rt_sigtimedwait), CALL(restart_syscall), CALL(sched_yield), CALL(sched_setaffinity),
    CALL(membarrier),
    // Readiness and queues.
    CALL(ppoll), CALL(pselect6), CALL(epoll_pwait), CALL(epoll_ctl), CALL(io_setup), CALL(io_destroy),
    CALL(io_submit), CALL(io_getevents), CALL(io_pgetevents), CALL(msgsnd), CALL(msgrcv), CALL(mq_timedsend),
    CALL(mq_timedreceive),
    // Reading and writing.
    CALL(read), CALL(write), CALL(pread64), CALL(pwrite64), CALL(readv), CALL(writev), CALL(preadv),
    CALL(pwritev), CALL(preadv2), CALL(pwritev2), CALL(sendfile), CALL(splice), CALL(tee), CALL(vmsplice),
    CALL(copy_file_range), CALL(ioctl), CALL(getrandom), CALL(lseek), CALL(readahead), CALL(fadvise64),
    CALL(fsync), CALL(fdatasync), CALL(sync), CALL(syncfs), CALL(sync_file_range), CALL(msync),
    // Sockets.
    CALL(socket), CALL(bind), CALL(connect), CALL(accept), CALL(accept4), CALL(sendto), CALL(recvfrom),
    CALL(sendmsg), CALL(recvmsg), CALL(sendmmsg), CALL(recvmmsg), CALL(shutdown), CALL(setsockopt),
    // File systems.
    CALL(openat), CALL(close), CALL(fstat), CALL(newfstatat), CALL(statx), CALL(statfs), CALL(fstatfs),
    CALL(faccessat), CALL(getdents64), CALL(readlinkat), CALL(renameat), CALL(renameat2), CALL(mkdirat),
    CALL(linkat), CALL(symlinkat), CALL(unlinkat), CALL(truncate), CALL(ftruncate), CALL(fallocate), CALL(chdir),
    CALL(fchmod), CALL(fchmodat), CALL(fchown), CALL(fchownat), CALL(utimensat), CALL(getxattr), CALL(setxattr),
    CALL(mount), CALL(umount2),
    // Memory and processes.
    CALL(mmap), CALL(munmap), CALL(mremap), CALL(mprotect), CALL(madvise), CALL(brk), CALL(mlock),
    CALL(mlockall), CALL(clone), CALL(execve), CALL(execveat), CALL(wait4), CALL(waitid), CALL(kill),
    CALL(tgkill), CALL(ptrace), CALL(unshare), CALL(exit), CALL(exit_group),
    // Newer than some systems' headers. Since Linux 5.1 a new call has the same number on every CPU.
    {426, "io_uring_enter"}, {427, "io_uring_register"}, {435, "clone3"}, {437, "openat2"}, {439, "faccessat2"},
    {441, "epoll_pwait2"}, {449, "futex_waitv"}, {455, "futex_wait"},
#ifdef SYS_poll
    // Newer CPUs have only the successors of these.
    CALL(pause), CALL(poll), CALL(select), CALL(epoll_wait), CALL(open), CALL(creat), CALL(stat), CALL(lstat),
    CALL(access), CALL(readlink), CALL(rename), CALL(mkdir), CALL(rmdir), CALL(link), CALL(symlink),
    CALL(unlink), CALL(chmod), CALL(chown), CALL(fork), CALL(vfork),
#endif
};
#undef CALL
// clang-format on

}  // namespace

std::string system_call_name(long number) {
  if (number < 0) return "outside a system call";
  for (const NamedCall& call : kWaitingCalls) {
    if (call.number == number) return std::string(call.name);
  }
  return "system call " + std::to_string(number);
}

}  // namespace prof::recording
