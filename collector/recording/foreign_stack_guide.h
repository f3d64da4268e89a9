#pragma once

#include "collector/unwinding/call_stack.h"
#include "collector/unwinding/snapshot.h"
#include "preload/shared/region.h"

namespace prof::recording {

// Tells one thread's handler how much of foreign stacks to copy, and whether to look for links between them.
// The handler looks until it is told that this is in vain, so that the first samples are whole too.
class ForeignStackGuide {
 public:
  void review(shared::ThreadSlot& slot, const unwinding::Snapshot& snapshot,
              const unwinding::CallStack& calls);

 private:
  void review_own_links(shared::ThreadSlot& slot, const unwinding::Snapshot& snapshot,
                        const unwinding::CallStack& calls);
  bool ask_for_more(shared::ThreadSlot& slot, size_t copied_bytes);
  void add_flag(shared::ThreadSlot& slot, shared::LinkFlags flag);

  uint32_t flags_ = 0;
  uint32_t asked_bytes_ = shared::kDefaultForeignBytes;
  uint32_t samples_without_link_ = 0;
  uint32_t samples_without_own_link_ = 0;
  bool has_own_links_ = false;  // a stack has gone through one
};

}  // namespace prof::recording
