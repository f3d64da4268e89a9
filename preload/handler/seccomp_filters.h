// Copies of the seccomp filters that the program has installed. Each of our system calls is run through
// them first, so that we never make one that would kill the program. A filter on one thread is taken to
// hold for all.
#pragma once

#include <linux/filter.h>

#include <cstdint>

#include "preload/handler/system_call.h"

namespace prof {

enum class Verdict : uint8_t { allowed, refused, fatal };  // in order of severity

Verdict run_filter(const sock_filter* code, uint32_t length, long number, const CallArguments& arguments);
Verdict judge_call(long number, const CallArguments& arguments);
bool has_filters();

// No call is allowed between these two. `installed` is null if the kernel refused the filter.
void begin_filter_installation();
void end_filter_installation(const sock_fprog* installed);

}  // namespace prof
