#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "collector/capture/shared_mapping.h"
#include "preload/shared/region.h"

namespace prof::capture {

// Reads a ring up to a fixed point, so that no writer can keep the reader busy. Damage ends the reading for
// good.
class BoundedReader {
 public:
  using Record = shared::RingReader::Record;

  BoundedReader(shared::RingCursors& cursors, const char* data, uint64_t capacity)
      : cursors_(&cursors), data_(data), capacity_(capacity), reader_(&cursors, data, capacity) {}

  // Fixes that point at what has been written so far.
  void mark() {
    marked_head_ = cursors_->head.load(std::memory_order_acquire);
    bytes_read_ = 0;
  }
  bool has_marked_records() const {
    return !damaged_ && bytes_read_ < capacity_ &&
           cursors_->tail.load(std::memory_order_relaxed) < marked_head_;
  }

  // Frees the record that it last gave, and gives the next, or null at the mark.
  const Record* next() {
    release();
    const Status status = has_marked_records() ? reader_.peek(record_) : Status::empty;
    if (status == Status::damaged) damaged_ = true;
    holds_record_ = status == Status::record;
    return holds_record_ ? &record_ : nullptr;
  }
  // Frees that record now.
  void release() {
    if (std::exchange(holds_record_, false)) consume();
  }
  // Leaves that record in the ring, to be given again.
  void put_back() { holds_record_ = false; }

  uint64_t capacity() const { return capacity_; }
  // The share of the ring that is unread now, whatever the mark.
  double fill() const {
    const uint64_t head = cursors_->head.load(std::memory_order_relaxed);
    const uint64_t start = std::max(cursors_->tail.load(std::memory_order_relaxed),
                                    cursors_->restart.load(std::memory_order_relaxed));
    if (damaged_ || head < start) return 0;
    return static_cast<double>(std::min(head - start, capacity_)) / static_cast<double>(capacity_);
  }

  // A ring starts again only when it is empty. One that is written to during every drain would walk through
  // all its pages, and the program would pay for each with a fault and with resident memory.
  bool is_drifting() const {
    constexpr uint64_t kNearStartBytes = 128 << 10;
    return !damaged_ && offset_ > kNearStartBytes &&
           cursors_->head.load(std::memory_order_relaxed) != marked_head_;
  }

  // Makes the ring look full for ever, so that a writer that goes on touches no more of its pages.
  void shut() { cursors_->tail.store(UINT64_MAX, std::memory_order_relaxed); }
  void give_up() { damaged_ = true; }
  bool damaged() const { return damaged_; }
  uint64_t touched_bytes() const { return touched_bytes_; }

 private:
  using Status = shared::RingReader::Status;

  void consume() {
    bytes_read_ += record_.size;
    offset_ = static_cast<uint64_t>(record_.data - data_) + record_.size;
    touched_bytes_ = std::max(touched_bytes_, offset_);
    reader_.consume(record_);
  }

  shared::RingCursors* cursors_;
  const char* data_;
  uint64_t capacity_;
  shared::RingReader reader_;
  Record record_{};
  uint64_t marked_head_ = 0;
  uint64_t bytes_read_ = 0;  // since the mark
  uint64_t offset_ = 0;      // the end of the last record read
  uint64_t touched_bytes_ = 0;
  bool holds_record_ = false;
  bool damaged_ = false;
};

struct ThreadRings {
  ThreadRings(SharedMapping rings, shared::ThreadSlot& slot, const shared::RegionGeometry& geometry)
      : memory(std::move(rings)),
        events(slot.events, memory.get(), geometry.event_ring_bytes),
        samples(slot.samples, memory.get() + geometry.event_ring_bytes, geometry.sample_ring_bytes) {}

  SharedMapping memory;
  BoundedReader events;
  BoundedReader samples;
};

}  // namespace prof::capture
