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

// The libraries do not know that a return address may be signed, so they are given each word through this.
inline uint64_t unsigned_if_code(const AddressSpace& space, uint64_t word) {
  const uint64_t address = without_signature(word);
  return address != word && space.find({address}) != nullptr ? address : word;
}

// Each is null if its library cannot be used.
std::unique_ptr<ReferenceWalker> make_libdwfl_walker(const AddressSpace& space);
std::unique_ptr<ReferenceWalker> make_libunwind_walker(const AddressSpace& space);

}  // namespace prof::unwinding
