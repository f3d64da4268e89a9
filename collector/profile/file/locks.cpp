#include "collector/profile/file/locks.h"

#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <optional>
#include <thread>

#include "collector/base/process_watch.h"
#include "collector/base/regular_file.h"

namespace prof::inline profile {
namespace {

// A reader holds the lock only for an instant. Anyone who holds it longer must not stall a recording.
constexpr int kLockAttempts = 50;
constexpr std::chrono::milliseconds kLockRetryInterval{1};

constexpr std::chrono::milliseconds kLockPollInterval{2};  // small beside the time to print a report
constexpr std::chrono::milliseconds kSilentWait{300};      // a shorter wait goes unnoticed
// The time for a collector to notice the end of a process that we cannot see. It takes milliseconds.
constexpr std::chrono::milliseconds kUnseenProcessWait{1000};

// The length of the record lock is the writer's outlook: one of these, or a pid namespace and a pid.
constexpr off_t kNoEndInSight = 0;  // the whole file
constexpr off_t kEndIsNear = 1;
constexpr off_t kPidLimit = off_t{1} << 22;  // the kernel's

off_t own_pid_namespace() {
  struct stat status {};
  return stat("/proc/self/ns/pid", &status) == 0 ? static_cast<uint32_t>(status.st_ino) : 1;
}

bool is_flocked(const Descriptor& file) {
  if (flock(file.get(), LOCK_SH | LOCK_NB) != 0) return errno == EWOULDBLOCK;
  flock(file.get(), LOCK_UN);
  return false;
}

// Nothing if there is no writer.
std::optional<off_t> outlook_of(const Descriptor& file) {
  // First, since a writer that publishes takes the record lock before it gives up this one.
  const bool flocked = is_flocked(file);
  struct flock holder = {.l_type = F_WRLCK, .l_len = 1};
  const bool locked = fcntl(file.get(), F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
  if (locked) return holder.l_len;
  return flocked ? std::optional(kEndIsNear) : std::nullopt;
}

}  // namespace

WriterLocks::WriterLocks(const Descriptor& file) : file_(&file) {
  for (int attempt = 0; attempt < kLockAttempts; ++attempt) {
    if (flock(file.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
    std::this_thread::sleep_for(kLockRetryInterval);
  }
}

// Only one of the two calls changes the lock, so a reader sees either the old length or the new.
void WriterLocks::announce(off_t outlook) {
  if (file_ == nullptr) return;
  if (!presence_) presence_ = reopen(*file_, O_RDONLY);
  struct flock within = {.l_type = F_RDLCK, .l_len = outlook};
  struct flock beyond = {.l_type = F_UNLCK, .l_start = outlook};
  fcntl(presence_.get(), F_OFD_SETLK, &within);
  if (outlook != kNoEndInSight) fcntl(presence_.get(), F_OFD_SETLK, &beyond);
}

void WriterLocks::follow(pid_t pid) {
  const std::lock_guard lock(mutex_);
  announce(pid == 0 ? kNoEndInSight : own_pid_namespace() * kPidLimit + pid);
}

void WriterLocks::expect_end() {
  const std::lock_guard lock(mutex_);
  announce(kEndIsNear);
}

void WriterLocks::publish() {
  const std::lock_guard lock(mutex_);
  announce(kNoEndInSight);
  if (file_ != nullptr) flock(file_->get(), LOCK_UN);
}

// Unlocks explicitly, since a duplicate of a descriptor would keep its lock.
void WriterLocks::release() {
  const std::lock_guard lock(mutex_);
  if (file_ == nullptr) return;
  struct flock whole = {.l_type = F_UNLCK};
  fcntl(presence_.get(), F_OFD_SETLK, &whole);
  flock(std::exchange(file_, nullptr)->get(), LOCK_UN);
  presence_.reset();
}

WriterState wait_for_writer(const Descriptor& file, std::chrono::milliseconds patience,
                            const std::function<void()>& on_long_wait) {
  const auto start = std::chrono::steady_clock::now();
  bool mentioned = false;
  while (const std::optional<off_t> outlook = outlook_of(file)) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (*outlook == kNoEndInSight) return WriterState::recording;
    if (*outlook / kPidLimit == own_pid_namespace()) {
      if (!ProcessWatch(static_cast<pid_t>(*outlook % kPidLimit)).is_ending()) return WriterState::recording;
    } else if (*outlook != kEndIsNear && waited >= std::min(patience, kUnseenProcessWait)) {
      return WriterState::recording;
    }
    if (waited >= patience) return WriterState::finishing;
    if (waited >= kSilentWait && !std::exchange(mentioned, true)) on_long_wait();
    std::this_thread::sleep_for(kLockPollInterval);
  }
  return WriterState::gone;
}

bool is_held_by_writer(const Descriptor& file) { return outlook_of(file).has_value(); }

}  // namespace prof::inline profile
