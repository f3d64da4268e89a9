// The locks by which a writer tells readers whether to wait for it (docs/format.md).
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>

#include "collector/base/descriptor.h"

namespace prof::inline profile {

// The writer's side. Any thread may call any method, and none waits for a write.
class WriterLocks {
 public:
  // `file` must stay open until release().
  explicit WriterLocks(const Descriptor& file);
  ~WriterLocks() { release(); }
  WriterLocks(const WriterLocks&) = delete;
  WriterLocks& operator=(const WriterLocks&) = delete;

  // As those of ProfileWriter.
  void follow(pid_t pid);
  void expect_end();
  void publish();
  // Later calls do nothing.
  void release();

 private:
  void announce(off_t outlook);

  std::mutex mutex_;
  const Descriptor* file_;  // holds the flock; null once released
  Descriptor presence_;  // holds the record lock; a read lock, which on NFS does not conflict with a reader's
};

enum class WriterState : uint8_t {
  gone,
  recording,  // more is to come, and no end is near
  finishing,  // the end is near, but did not come in time
};

// Waits if the writer is about to finish the file. `on_long_wait` is called once a wait can be noticed.
WriterState wait_for_writer(const Descriptor& file, std::chrono::milliseconds patience,
                            const std::function<void()>& on_long_wait);

// Whether a ProfileWriter may yet append to the file, even one that it has published.
bool is_held_by_writer(const Descriptor& file);

}  // namespace prof::inline profile
