#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "collector/unwinding/address_space.h"
#include "collector/unwinding/call_stack.h"
#include "collector/unwinding/snapshot.h"

namespace prof {

// Fills the buffer from the live process, and returns how many bytes it could read.
using CodeReader = std::function<size_t(RuntimeAddress, std::span<std::byte>)>;

struct UnwindOptions {
  // Whether to take an address in no mapping for generated code and try its frame pointer. When false, the
  // walk stops there with Truncation::unmapped_code, so that the caller can refresh the mappings and retry.
  bool step_through_unmapped = false;
  // Used for generated code, to recognise CPython's trampolines and a leaf whose frame is not built yet, and
  // for GOT entries while a frame pointer is recovered. It may be empty and it may fail.
  CodeReader read_code;
};

// Holds working memory and caches. One serves all threads of all processes, on one thread.
class Unwinder {
 public:
  Unwinder();
  ~Unwinder();

  // Replaces the contents of `stack`. After a retry `stack.reused` refers to the first attempt's result,
  // so the smaller of the two counts is what the caller may keep from the sample before.
  void unwind(const AddressSpace& space, const Snapshot& snapshot, const UnwindOptions& options,
              CallStack& stack);

 private:
  struct Workspace;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace prof
