#include "collector/base/allowance.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "collector/base/error.h"
#include "collector/base/proc.h"

namespace prof::inline base {
namespace {

// Such as "/system.slice/a.service". Empty without version 2 of cgroups.
std::string own_cgroup() {
  std::istringstream lines(read_proc_file("/proc/self/cgroup").value_or(""));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("0::/") && line != "0::/") return line.substr(3);
  }
  return "";
}

double limit_in_file(const std::string& path) {
  double limit = 0;
  double period = 1;
  std::istringstream words(read_proc_file(path).value_or(""));
  if (!(words >> limit)) return HUGE_VAL;
  return words >> period ? limit / period : limit;
}

}  // namespace

CpuMask own_affinity() {
  CpuMask mask{};
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) throw system_error("cannot list the CPUs");
  return mask;
}

double cgroup_limit(const std::string& name) {
  double least = HUGE_VAL;
  for (std::string group = own_cgroup();; group.resize(group.rfind('/'))) {
    least = std::min(least, limit_in_file(fmt::format("/sys/fs/cgroup{}/{}", group, name)));
    if (group.empty()) return least;
  }
}

size_t usable_cpus() {
  CpuMask mask{};
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) return 1;
  const double cpus = std::min<double>(CPU_COUNT_S(sizeof mask, mask.data()), cgroup_limit("cpu.max"));
  return static_cast<size_t>(std::max(cpus, 1.0));
}

}  // namespace prof::inline base
