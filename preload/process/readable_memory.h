#pragma once

#include <cstdint>

#include "preload/handler/memory.h"
#include "preload/handler/system_call.h"
#include "preload/shared/region.h"

namespace prof {

// Checks an argument before a wrapper reads it. Programs pass bad pointers on purpose, to test for EFAULT or
// to learn what the kernel supports. Each page costs one system call.
class ReadableMemory {
 public:
  bool holds(const void* start, uint64_t size) {
    for (uint64_t at = address_of(start); at - address_of(start) < size;
         at = page_of(at) + shared::kMinPageBytes) {
      if (!holds_byte(at)) return false;
    }
    return true;
  }

  bool holds_text(const char* text) {
    for (; holds_byte(address_of(text)); ++text) {
      if (*text == '\0') return true;
    }
    return false;
  }

 private:
  static uint64_t page_of(uint64_t address) { return round_down(address, shared::kMinPageBytes); }

  bool holds_byte(uint64_t address) {
    if (page_of(address) != last_page_ && !is_page_readable(address)) return false;
    last_page_ = page_of(address);
    return true;
  }

  uint64_t last_page_ = 1;
};

}  // namespace prof
