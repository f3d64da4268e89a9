#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "collector/unwinding/address_space.h"
#include "collector/unwinding/generated/code_copy.h"
#include "collector/unwinding/generated/registered_frames.h"

namespace prof::unwinding {

// Follows the object files that a process lists for gdb, in its __jit_debug_descriptor.
class GdbFrames {
 public:
  void poll(const AddressSpace& space, const CodeReader& read, RegisteredFrames& frames);

 private:
  // Its version and last action, the entry that this was about, and the first entry.
  using ListHead = std::array<uint64_t, 3>;
  // The next and previous entries, and the address and size of the file.
  using ListEntry = std::array<uint64_t, 4>;
  struct List {
    ListHead head{};
    std::map<uint64_t, std::pair<uint64_t, uint64_t>> files;  // by entry
  };

  static void follow(List& list, const CodeReader& read, RegisteredFrames& frames);

  uint64_t space_version_ = 0;
  std::map<uint64_t, List> lists_;  // by the descriptor's address
};

}  // namespace prof::unwinding
