// A queue of variable-sized records from one writer to one reader in another process.
//
// - The writer never waits, and a record is visible only when whole, so the writer may die at any point.
// - A record is contiguous. Where it does not fit before the end, a padding record fills the rest.
// - An empty ring starts again at its first byte. It can therefore be large enough for a whole stack while
//   only the pages that one drain interval needs are ever resident.
// - Positions only grow; a position's offset is its remainder by the capacity, a power of two.
// - Neither end trusts the other: whatever the cursors hold, no access leaves the ring.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace prof::shared {

inline constexpr uint32_t kRecordAlignment = 8;
inline constexpr uint32_t kPaddingRecord = 0;

struct RecordHeader {
  uint32_t size;  // with this header; a multiple of kRecordAlignment
  uint32_t type;
};

struct RingCursors {
  // End of the last whole record. The writer's release store pairs with the reader's acquire load.
  std::atomic<uint64_t> head;
  // Where the writer last started again; nothing before it is unread. Ordered by the next store to head.
  std::atomic<uint64_t> restart;
  // End of what has been read. The reader's release store pairs with the writer's acquire load.
  std::atomic<uint64_t> tail;
};

class RingWriter {
 public:
  struct Space {
    char* data;
    uint64_t size;
  };

  RingWriter() = default;
  RingWriter(RingCursors* cursors, char* data, uint64_t capacity)
      : cursors_(cursors), data_(data), capacity_(capacity) {}

  // The contiguous free space, which is smaller than `wanted` only if the ring has no such room.
  Space reserve(uint64_t wanted) {
    uint64_t tail = cursors_->tail.load(std::memory_order_acquire);
    if (tail < restart_) tail = restart_;
    if (tail > head_) return {data_, 0};
    if (tail == head_ && offset() != 0) {
      tail = restart_ = head_ = head_ - offset() + capacity_;
      cursors_->restart.store(restart_, std::memory_order_relaxed);
    }
    if (head_ - tail >= capacity_) return {data_, 0};
    const uint64_t free = capacity_ - (head_ - tail);
    const uint64_t until_end = capacity_ - offset();
    if (free <= until_end) return {data_ + offset(), free};
    if (wanted <= until_end || free - until_end <= until_end) return {data_ + offset(), until_end};
    commit(kPaddingRecord, until_end);
    return {data_, free - until_end};
  }

  // How many of so many equal parts of the ring are unread.
  uint64_t used_parts(uint64_t parts) const {
    const uint64_t tail = cursors_->tail.load(std::memory_order_relaxed);
    return (head_ - (tail < restart_ ? restart_ : tail)) / (capacity_ / parts);
  }

  // Publishes the first `size` bytes of the space last reserved, and fills in their RecordHeader.
  void commit(uint32_t type, uint64_t size) {
    auto* header = reinterpret_cast<RecordHeader*>(data_ + offset());
    header->size = static_cast<uint32_t>(size);
    header->type = type;
    head_ += size;
    cursors_->head.store(head_, std::memory_order_release);
  }

 private:
  uint64_t offset() const { return head_ & (capacity_ - 1); }

  RingCursors* cursors_ = nullptr;
  char* data_ = nullptr;
  uint64_t capacity_ = 0;
  uint64_t head_ = 0;
  uint64_t restart_ = 0;
};

class RingReader {
 public:
  // The writer may still scribble on `data`: copy a field before checking it.
  struct Record {
    uint32_t type;
    uint32_t size;  // with the header, at which data points
    const char* data;
  };
  enum class Status : uint8_t { record, empty, damaged };

  RingReader() = default;
  RingReader(RingCursors* cursors, const char* data, uint64_t capacity)
      : cursors_(cursors), data_(data), capacity_(capacity) {}

  // Finds the oldest unread record without consuming it.
  Status peek(Record& record) {
    const uint64_t head = cursors_->head.load(std::memory_order_acquire);
    const uint64_t restart = cursors_->restart.load(std::memory_order_relaxed);
    if (restart % capacity_ != 0) return Status::damaged;
    if (tail_ < restart) tail_ = restart;
    while (tail_ < head) {
      const uint64_t offset = tail_ & (capacity_ - 1);
      const auto* header = reinterpret_cast<const volatile RecordHeader*>(data_ + offset);
      record = {header->type, header->size, data_ + offset};
      if (head - tail_ > capacity_ || record.size < sizeof(RecordHeader) ||
          record.size % kRecordAlignment != 0 || record.size > capacity_ - offset ||
          record.size > head - tail_) {
        return Status::damaged;
      }
      if (record.type != kPaddingRecord) return Status::record;
      consume(record);
    }
    return Status::empty;
  }

  // Gives the record's bytes back to the writer.
  void consume(const Record& record) {
    tail_ += record.size;
    cursors_->tail.store(tail_, std::memory_order_release);
  }

 private:
  RingCursors* cursors_ = nullptr;
  const char* data_ = nullptr;
  uint64_t capacity_ = 0;
  uint64_t tail_ = 0;
};

}  // namespace prof::shared
