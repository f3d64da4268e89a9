// Drive the ring and the parsers from arbitrary bytes, for both the fuzzers and the seeded tests. Each throws
// std::logic_error when a promise is broken.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <deque>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "collector/base/process_maps.h"
#include "collector/capture/record_parser.h"
#include "collector/capture/stack_image.h"
#include "collector/capture/thread_rings.h"

namespace prof::test {

inline void insist(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

class RingExercise {
 public:
  // A hostile script also overwrites cursors and data, and then only the bounds are promised. Returns the
  // number of records read.
  size_t run(std::span<const uint8_t> script, bool hostile) {
    for (; script.size() >= 3; script = script.subspan(3)) {
      const uint64_t value = uint64_t{script[1]} << 8 | script[2];
      const int action = script[0] % (hostile ? 9 : 8);
      if (action < 4) write(value % (action == 0 ? kCapacity : 256), true);
      if (action == 4) write(value % kCapacity, false);
      if (action > 4 && action < 8) read(value % 4);
      if (action == 8) scribble(script[0] / 9, value);
    }
    read(SIZE_MAX);
    insist(damaged_ || unread_.empty(), "every record arrives");
    return records_read_;
  }

 private:
  static constexpr uint64_t kCapacity = 4096;

  char* data() { return reinterpret_cast<char*>(words_.data()); }
  bool inside(const char* start, uint64_t size) {
    return start >= data() && size <= kCapacity && static_cast<uint64_t>(start - data()) <= kCapacity - size;
  }

  // Without `commit` it stands for a writer that gives up in mid-record.
  void write(uint64_t bytes, bool commit) {
    const uint64_t size = bytes / 8 * 8 + sizeof(shared::RecordHeader);
    const shared::RingWriter::Space space = writer_.reserve(size);
    insist(inside(space.data, space.size), "reserved space lies in the ring");
    if (space.size < size) return insist(damaged_ || !caught_up_, "an empty ring has room for any record");
    const std::string body(size - sizeof(shared::RecordHeader), static_cast<char>(++serial_));
    body.copy(space.data + sizeof(shared::RecordHeader), body.size());
    if (!commit) return;
    writer_.commit(1, size);
    unread_.push_back(body);
    caught_up_ = false;
  }

  void read(size_t limit) {
    size_t count = 0;
    reader_.mark();
    while (const capture::BoundedReader::Record* record = reader_.next()) {
      insist(inside(record->data, record->size), "a record lies in the ring");
      if (count++ == limit) {
        reader_.put_back();
        break;
      }
      ++records_read_;
      if (damaged_) continue;
      const std::string_view body =
          std::string_view(record->data, record->size).substr(sizeof(shared::RecordHeader));
      insist(!unread_.empty() && body == unread_.front(), "records arrive whole and in order");
      unread_.pop_front();
    }
    insist(damaged_ || !reader_.damaged(), "a sound ring is not taken for damaged");
    caught_up_ = unread_.empty() && count <= limit;
  }

  void scribble(int choice, uint64_t value) {
    damaged_ = true;
    const uint64_t word = choice / 4 % 3 == 0 ? value : choice / 4 % 3 == 1 ? value * kCapacity : ~value;
    if (choice % 4 == 0) cursors_.head = word;
    if (choice % 4 == 1) cursors_.tail = word;
    if (choice % 4 == 2) cursors_.restart = word;
    if (choice % 4 == 3) words_[value % words_.size()] = word;
  }

  std::vector<uint64_t> words_ = std::vector<uint64_t>(kCapacity / 8);
  shared::RingCursors cursors_{};
  shared::RingWriter writer_{&cursors_, data(), kCapacity};
  capture::BoundedReader reader_{cursors_, data(), kCapacity};
  std::deque<std::string> unread_;
  size_t records_read_ = 0;
  uint8_t serial_ = 0;
  bool caught_up_ = true;
  bool damaged_ = false;
};

// Takes the bytes for a record of every type. Returns how many of the types accepted them.
inline int exercise_record(std::span<const uint8_t> bytes) {
  constexpr uint64_t kStackTop = 1 << 16;
  const std::vector<char> copy(bytes.begin(), bytes.end());
  int accepted = 0;
  for (uint32_t type = 0; type <= static_cast<uint32_t>(shared::RecordType::child_end) + 1; ++type) {
    const shared::RingReader::Record record{type, static_cast<uint32_t>(copy.size()), copy.data()};
    if (const auto event = capture::parse_event(record)) {
      insist(capture::is_plausible_time(event->time_ns), "an event's time is plausible");
      ++accepted;
    }
    const auto sample = capture::parse_sample(record);
    if (!sample) continue;
    ++accepted;
    size_t size = sizeof sample->record + sample->labels.size() + sample->blocks.size();
    for (const capture::ForeignStack& stack : sample->foreign_stacks) size += stack.bytes.size();
    insist(size <= copy.size(), "a sample's parts lie in its record");
    insist(capture::parse_labels(sample->labels).size() <= size_t{2} * shared::kMaxLabels, "labels are few");
    capture::StackImage image(kStackTop);
    image.apply(sample->blocks);
    insist(image.bytes_from(sample->record.image_start).size() <= kStackTop, "the image lies below the top");
  }
  return accepted;
}

inline void exercise_maps(std::string_view text) {
  for (const MapsEntry& entry : parse_maps(text, [](const MapsEntry&) { return true; }))
    insist(entry.start < entry.end, "an entry is a range");
}

}  // namespace prof::test
