#include "collector/analysis/thread_activity.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "collector/analysis/waits.h"

namespace prof::analysis {
namespace {

// A pool's worker wakes now and then to find nothing to do, so "never ran" would hide too few.
constexpr int64_t kActiveOneIn = 100;

struct ThreadTimes {
  int64_t running_ns = 0;
  int64_t runnable_ns = 0;
  int64_t stuck_ns = 0;
  int64_t idle_ns = 0;

  // The delay of waking up depends on the machine's load, so it counts only where it is most of the time.
  Activity activity() const {
    const int64_t least_ns = std::max<int64_t>((running_ns + stuck_ns + idle_ns) / kActiveOneIn, 1);
    if (running_ns >= least_ns || runnable_ns >= stuck_ns + idle_ns) return Activity::running;
    return running_ns + stuck_ns >= least_ns ? Activity::stuck : Activity::idle;
  }
};

using WaitsByOrigin = std::map<std::pair<StackId, ThreadId>, int64_t>;

// For each function that takes a lock, the longest that one thread waited there.
std::map<FunctionId, int64_t> contended_functions(const Profile& profile, const WaitsByOrigin& lock_waits) {
  const OwnCode own(profile);
  std::map<std::pair<FunctionId, ThreadId>, int64_t> sums;
  std::map<FunctionId, int64_t> longest;
  for (const auto& [origin, ns] : lock_waits) {
    const LockFrames frames(profile, own, origin.first);
    const FunctionId function = frames.all[frames.line]->function;
    longest[function] = std::max(longest[function], sums[{function, origin.second}] += ns);
  }
  return longest;
}

// A thread that sleeps or polls in a function where others wait for a lock may be holding that lock. That is
// not idle, for as long as another waited.
void count_possible_holders(const Profile& profile, const WaitsByOrigin& lock_waits,
                            const WaitsByOrigin& sleeps, std::vector<ThreadTimes>& times) {
  if (lock_waits.empty()) return;
  const std::map<FunctionId, int64_t> contended = contended_functions(profile, lock_waits);
  for (const auto& [origin, ns] : sleeps) {
    int64_t held_ns = 0;
    for (const SourceFrame* frame : frames_of(profile, origin.first)) {
      if (const auto found = contended.find(frame->function); found != contended.end())
        held_ns = std::max(held_ns, std::min(ns, found->second));
    }
    times[origin.second].stuck_ns += held_ns;
    times[origin.second].idle_ns -= held_ns;
  }
}

}  // namespace

std::vector<Activity> thread_activities(const Profile& profile) {
  std::vector<ThreadTimes> times(profile.threads.size());
  std::unordered_map<StackId, WaitKind> kinds;
  WaitsByOrigin lock_waits;
  WaitsByOrigin sleeps;
  for (const Sample& sample : profile.samples) {
    ThreadTimes& thread = times[sample.thread];
    if (on_cpu(sample.state)) thread.running_ns += sample.value;
    if (sample.state == SampleState::runnable) thread.runnable_ns += sample.value;
    if (sample.state != SampleState::waiting) continue;
    const auto [known, is_new] = kinds.try_emplace(sample.stack);
    if (is_new) known->second = wait_kind(profile, sample.stack);
    const WaitKind kind = known->second;
    (is_idle(kind) ? thread.idle_ns : thread.stuck_ns) += sample.value;
    if (kind == WaitKind::lock) lock_waits[{sample.stack, sample.thread}] += sample.value;
    if (kind == WaitKind::sleep || kind == WaitKind::poll)
      sleeps[{sample.stack, sample.thread}] += sample.value;
  }
  count_possible_holders(profile, lock_waits, sleeps, times);
  std::vector<Activity> activities(times.size());
  std::ranges::transform(times, activities.begin(), &ThreadTimes::activity);
  return activities;
}

}  // namespace prof::analysis
