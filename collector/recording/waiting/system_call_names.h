#pragma once

#include <string>

namespace prof::recording {

// "futex". A call that hardly ever waits is "system call 39"; a negative number is "outside a system call".
std::string system_call_name(long number);

}  // namespace prof::recording
