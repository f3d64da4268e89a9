// The CPUs that this process may use, and keeping a process to some of them.
#pragma once

#include <vector>

#include "collector/base/allowance.h"

namespace prof::launch {

using CpuList = std::vector<int>;

// The allowed CPUs, grouped by the core that they share. The core of the calling thread is first: the
// scheduler chose it, so it is likely to be a free one. Throws Error.
std::vector<CpuList> allowed_cores();

// Sets a thread's affinity, which its later children inherit. 0 is the calling thread. Throws Error.
void keep_to_cpus(pid_t thread, const CpuList& cpus);

// Keeps the calling thread to some CPUs while it lives.
class AffinityScope {
 public:
  explicit AffinityScope(const CpuList& cpus);
  ~AffinityScope();
  AffinityScope(const AffinityScope&) = delete;
  AffinityScope& operator=(const AffinityScope&) = delete;

 private:
  CpuMask before_;
};

struct CpuPlan {
  CpuList pairs;  // one CPU for each
  CpuList collectors;
};

// Pairs get cores of their own while there are any. The collectors get the other cores, or else the other
// CPUs of the pairs' cores, or else all.
CpuPlan plan_cpus(const std::vector<CpuList>& cores, size_t pairs);

}  // namespace prof::launch
