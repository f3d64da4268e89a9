// Seccomp and syscall user dispatch, by which a program restricts the system calls of its threads, and so
// ours.
#pragma once

#include "preload/handler/system_call.h"

namespace prof {

// At start-up. Filters that the collector has not tried may come from any launcher, and deny-lists often name
// the calls that read another process.
bool has_untried_filters();

using NextCall = long (*)(long number, const CallArguments& arguments);

// Makes a call of prctl or seccomp, and adapts to any restriction that it sets.
long call_confining(long number, const CallArguments& arguments, NextCall call);

}  // namespace prof
