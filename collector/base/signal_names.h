#pragma once

#include <string>

namespace prof::inline base {

// "SIGSEGV", or "signal 40" for one without a name.
std::string signal_name(int signal);

// Whether a process that dies of it has crashed: the kernel raises it for a fault, or abort() does.
bool is_crash_signal(int signal);

}  // namespace prof::inline base
