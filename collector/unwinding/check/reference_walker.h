#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "collector/unwinding/address_space.h"
#include "collector/unwinding/snapshot.h"

namespace prof::unwinding {

// Another project's unwinder, set up for one address space.
class ReferenceWalker {
 public:
  ReferenceWalker() = default;
  ReferenceWalker(ReferenceWalker&&) = delete;
  virtual ~ReferenceWalker() = default;

  // The program counter, then the return addresses as they are, innermost first.
  virtual std::vector<uint64_t> walk(const Snapshot& snapshot, size_t max_frames) = 0;
};

// Each is null if its library cannot be used.
std::unique_ptr<ReferenceWalker> make_libdwfl_walker(const AddressSpace& space);
std::unique_ptr<ReferenceWalker> make_libunwind_walker(const AddressSpace& space);

}  // namespace prof::unwinding
