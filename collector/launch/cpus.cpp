#include "collector/launch/cpus.h"

#include <fmt/format.h>

#include <algorithm>

#include "collector/base/error.h"
#include "collector/base/interner.h"
#include "collector/base/proc.h"

namespace prof::launch {

std::vector<CpuList> allowed_cores() {
  const CpuMask mask = own_affinity();
  CpuList cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE * std::ssize(mask); ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  std::rotate(cpus.begin(), std::ranges::find(cpus, sched_getcpu()), cpus.end());

  Interner<std::string> siblings;
  std::vector<CpuList> cores;
  for (const int cpu : cpus) {
    const std::string path = fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu);
    const uint32_t core = siblings.id(read_proc_file(path).value_or(path));
    cores.resize(siblings.size());
    cores[core].push_back(cpu);
  }
  return cores;
}

void keep_to_cpus(pid_t thread, const CpuList& cpus) {
  CpuMask mask{};
  for (const int cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
  if (sched_setaffinity(thread, sizeof mask, mask.data()) != 0)
    throw system_error(fmt::format("cannot keep a process on CPU {}", cpus.front()));
}

AffinityScope::AffinityScope(const CpuList& cpus) : before_(own_affinity()) { keep_to_cpus(0, cpus); }

AffinityScope::~AffinityScope() { sched_setaffinity(0, sizeof before_, before_.data()); }

CpuPlan plan_cpus(const std::vector<CpuList>& cores, size_t pairs) {
  CpuPlan plan;
  for (size_t pair = 0; pair < pairs; ++pair) {
    const CpuList& core = cores[pair % cores.size()];
    plan.pairs.push_back(core[pair / cores.size() % core.size()]);
  }
  const auto is_free = [&](int cpu) { return std::ranges::count(plan.pairs, cpu) == 0; };
  for (size_t core = pairs < cores.size() ? pairs : 0; core < cores.size(); ++core)
    std::ranges::copy_if(cores[core], std::back_inserter(plan.collectors), is_free);
  if (plan.collectors.empty()) plan.collectors = plan.pairs;
  return plan;
}

}  // namespace prof::launch
