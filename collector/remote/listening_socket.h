#pragma once

#include <string>
#include <string_view>

#include "collector/base/descriptor.h"

namespace prof::remote {

struct ListeningSocket {
  Descriptor socket;    // it does not block
  std::string address;  // in numbers, such as "127.0.0.1:6060" or "[::1]:6060"
  bool port_was_picked = false;
};

// Takes HOST:PORT, [IPV6]:PORT, or PORT or :PORT for loopback. For port 0 the kernel picks one. Throws Error.
ListeningSocket listen_on(std::string_view address);

}  // namespace prof::remote
