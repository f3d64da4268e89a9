#pragma once

#include <cstdint>
#include <vector>

#include "collector/capture/shared_mapping.h"
#include "preload/shared/free_queue.h"

namespace prof::capture {

struct FreedBlock {
  uint64_t position = 0;  // in the queue
  uint64_t serial = 0;
  int64_t time_ns = 0;  // 0 if unknown
};

// The collector's end of a region's FreeQueue, whose contents may be anything.
class FreeReader {
 public:
  FreeReader(SharedMapping memory, uint32_t place_count)
      : memory_(std::move(memory)),
        queue_{reinterpret_cast<shared::FreeQueueHeader*>(memory_.get()), place_count} {}

  // Call it before the sample rings are marked. The samples of all blocks freed so far are then within their
  // marks.
  void mark() { marked_ = queue_.header->head.load(std::memory_order_acquire); }
  // Appends the frees up to the mark, or up to `position` if that is later, in order.
  void read_until(uint64_t position, std::vector<FreedBlock>& frees);
  // So many more blocks no longer need a place.
  void retire(uint64_t blocks) {
    queue_.header->retired.store(retired_ += blocks, std::memory_order_release);
  }

  uint64_t place_count() const { return queue_.place_count; }
  const shared::FreeQueueHeader& header() const { return *queue_.header; }

 private:
  bool take(uint64_t position, std::vector<FreedBlock>& frees) const;
  void give_back_pages();

  SharedMapping memory_;
  shared::FreeQueue queue_;
  uint64_t marked_ = 0;
  uint64_t tail_ = 0;
  uint64_t retired_ = 0;
  uint64_t given_back_ = 0;          // a position
  std::vector<uint64_t> unwritten_;  // places behind the tail whose writer has lost its CPU, or died
};

}  // namespace prof::capture
