// How much of the machine this process may use.
#pragma once

#include <sched.h>

#include <array>
#include <string>

namespace prof::inline base {

// Room for 8,192 CPUs, the most that Linux can be built for.
using CpuMask = std::array<cpu_set_t, 8>;

// Of the calling thread. Throws Error.
CpuMask own_affinity();

// The first number in a control file such as "cpu.max", over the second if there is one: the least among this
// process's cgroup and those above it. Infinite if none has a limit.
double cgroup_limit(const std::string& name);

// By affinity and quota. At least 1.
size_t usable_cpus();

}  // namespace prof::inline base
