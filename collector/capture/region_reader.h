#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "collector/capture/captured_thread.h"
#include "collector/capture/shared_region.h"

namespace prof::capture {

// By shared::HeapLoss.
inline constexpr std::array<const char*, shared::kHeapLosses> kLostHeapCounters = {
    "heap samples lost to a full ring or table", "heap samples lost on threads that cannot be sampled"};

// What went missing, by the description that the profile gives it.
struct Losses {
  std::map<std::string, uint64_t> samples;
  std::map<std::string, uint64_t> others;

  void count_samples(const char* cause, uint64_t count) {
    if (count != 0) samples[cause] += count;
  }
  void count(const char* what, uint64_t count = 1) {
    if (count != 0) others[what] += count;
  }
};

struct ThreadEvent {
  CapturedThread* thread = nullptr;
  RingEvent event;
};

// The processes and threads that write to one region.
class RegionReader {
 public:
  // `pid` and `uid` are those of the process that sent the region, from SO_PEERCRED.
  RegionReader(SharedRegion region, pid_t pid, uid_t uid, SamplingRate rate)
      : region_(std::move(region)), joined_pid_(pid), uid_(uid), rate_(rate) {}

  const SharedRegion& region() const { return region_; }
  SharedRegion& region() { return region_; }
  pid_t joined_pid() const { return joined_pid_; }
  // New threads are appended. Threads and processes never move in memory.
  const std::vector<std::unique_ptr<CapturedThread>>& threads() const { return threads_; }
  const std::map<uint32_t, CapturedProcess>& processes() const { return processes_; }

  // Finds new threads, notes which have ended, and fixes the samples that this drain will read.
  // The last drain ends every thread, but frees no slot: a thread that still runs goes on writing to its own.
  void begin_drain(int64_t now_ns, bool last);

  // Leaves events later than `until_ns` in their rings: another thread's earlier ones may not be visible yet.
  void read_events(int64_t until_ns, std::vector<ThreadEvent>& events, Losses& losses);

  // Frees the slots of the threads that are ending.
  void release_ending_threads(Losses& losses);
  // Drops the processes that ended too long ago for a fork of theirs to appear.
  void forget_old_processes(int64_t now_ns);

  // Everything has been read, and nothing more can be written.
  bool is_spent();
  // A fork has been counted whose process has not appeared.
  bool expects_fork() const;
  // Adds the counters that the region and its present threads hold.
  void add_losses(Losses& losses) const;

 private:
  void find_new_threads(int64_t now_ns);
  CapturedProcess& process_numbered(uint32_t number, pid_t pid);

  SharedRegion region_;
  pid_t joined_pid_;
  uid_t uid_;
  SamplingRate rate_;
  bool last_drain_ = false;
  bool abandoned_ = false;
  uint32_t forks_seen_ = 0;
  uint32_t threads_unread_ = 0;
  std::map<uint32_t, CapturedProcess> processes_;
  std::vector<std::unique_ptr<CapturedThread>> threads_;
};

}  // namespace prof::capture
