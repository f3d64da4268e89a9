#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collector/unwinding/unwinder.h"
#include "preload/shared/records.h"
#include "preload/shared/region.h"

namespace prof::recording {

// The collector's side of one thread's stack outline (see shared::OutlineWord). Where a sample's outer frames
// were checked only by the outline, the unwinder gets its words and no others, so a stack is right or
// truncated.
class OutlineTracker {
 public:
  // For each sample that has a stack, in order. The snapshot then refers to this object.
  void apply(const shared::SampleRecord& record, unwinding::Snapshot& snapshot);

  // After that snapshot has been unwound into `calls` with these options. True if there is a new generation
  // to publish.
  bool review(unwinding::Unwinder& unwinder, const unwinding::AddressSpace& space,
              const unwinding::Snapshot& snapshot, const unwinding::UnwindOptions& options,
              const unwinding::CallStack& calls, int64_t time_ns);

  uint32_t generation() const { return generation_; }
  std::span<const shared::OutlineWord> words() const { return words_; }

 private:
  using Words = std::vector<shared::OutlineWord>;

  void replace(Words words);

  // A new one is made only when the handler has seen the last, so no sample names an older one than these.
  Words words_;
  Words previous_words_;
  uint32_t generation_ = 0;

  uint32_t seen_generation_ = 0;  // by the last sample
  uint64_t outline_from_ = 0;     // of the last sample; 0 if it was all compared

  int64_t next_attempt_ns_ = 0;
  int64_t pause_after_failure_ns_ = 0;
};

}  // namespace prof::recording
