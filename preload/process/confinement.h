// Seccomp and syscall user dispatch, by which a program restricts the system calls of its threads, and so
// ours.
#pragma once

#include "preload/handler/system_call.h"

namespace prof {

using NextCall = long (*)(long number, const CallArguments& arguments);

// Makes a call of prctl or seccomp, and adapts to any restriction that it sets.
long call_confining(long number, const CallArguments& arguments, NextCall call);

}  // namespace prof
