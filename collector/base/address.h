#pragma once

#include <compare>
#include <cstdint>

namespace prof::inline base {

// Addresses of different spaces are different types, so that one is never passed for another.
template <class Space>
struct Address {
  uint64_t value = 0;
  friend auto operator<=>(Address, Address) = default;
};

using RuntimeAddress = Address<struct RuntimeSpace>;  // as the process saw it
using ElfAddress = Address<struct ElfSpace>;          // as the file's headers and DWARF give it
using FileOffset = Address<struct FileSpace>;

}  // namespace prof::inline base
