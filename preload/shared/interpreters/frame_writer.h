// Writes a thread's interpreted frames as items, and each code that they name when it is first met.
//
// Code is freed and moved, and other code takes its address. So a code is known by a hash of its name, file
// and lines, which is taken anew in every sample.
#pragma once

#include <cstdint>

#include "preload/shared/interpreters/walker.h"

namespace prof::shared {

// All zeros is a valid state. The reader of its items must see them all, in order.
class FrameWriter {
 public:
  void change_thread() {
    memory_.forget();
    __builtin_memset(hints_, 0, sizeof hints_);
  }
  void change_reader() { must_forget_ = sent_count_ != 0; }

  // The items go to `out`, which is aligned.
  void begin(Gather gather, void* context, iovec out) {
    memory_.begin(gather, context);
    start_ = next_ = static_cast<char*>(out.iov_base);
    end_ = start_ + out.iov_len;
    code_bytes_left_ = kMostCodeBytesInSample;
    must_forget_ = must_forget_ || sent_count_ > kCodeSlots / 2 ||
                   sent_bytes_ + kMostCodeBytesInSample > kMaxCodeBytesInSlots;
    if (!must_forget_ || !put({.kind = ItemKind::forget})) return;
    __builtin_memset(sent_, 0, sizeof sent_);
    sent_count_ = sent_bytes_ = 0;
    must_forget_ = false;
  }
  ProgramMemory& memory() { return memory_; }
  uint32_t size() const { return static_cast<uint32_t>(next_ - start_); }

  template <FrameWalker Walker>
  void write(uint16_t interpreter, const InterpreterLayout& layout, const ThreadIdentity& thread) {
    if (!put({.kind = ItemKind::interpreter, .index = interpreter})) return;
    typename Walker::Layout fields;
    __builtin_memcpy(&fields, layout.fields, sizeof fields);
    Walker walker(memory_, fields);
    memory_.attempt();
    walker.start(thread, hints_[interpreter]);
    __builtin_memset(recent_, 0, sizeof recent_);
    for (uint32_t steps = 0; walker.has_frames(); steps += kBatchFrames) {
      if (steps >= kMaxInterpretedFrames) return end_with(ItemKind::cut, Unread::too_deep);
      const bool is_whole = read_batch(walker);
      if (is_whole) name_batch(walker, interpreter);
      if (!(is_whole ? put_batch() : put({.kind = ItemKind::broken, .cause = Unread::half_built})))
        return end_with(ItemKind::cut, Unread::no_room);
      if (!is_whole) walker.recover();
    }
  }

  // The last item of an interpreter's.
  void end_with(ItemKind kind, Unread cause) { put({.kind = kind, .cause = cause}, 0); }

 private:
  static constexpr uint32_t kBatchFrames = 64;
  static constexpr uint32_t kRecentCodes = 64;
  static constexpr uint64_t kMostCodeBytesInSample = 1 << 20;
  // No more pointers than this lie on the way from a code to any of its bytes.
  static constexpr uint32_t kMostRounds = 8;

  struct BatchFrame {
    WalkStep step;
    Item item;  // of kind `code` until it is named
  };

  struct RecentCode {
    uint64_t address;
    uint16_t slot;
  };

  // It leaves room for end_with().
  bool has_room(uint64_t size, uint64_t spare = sizeof(Item)) const {
    return size + spare <= static_cast<uint64_t>(end_ - next_);
  }

  bool put(const Item& item, uint64_t spare = sizeof(Item)) {
    if (!has_room(sizeof item, spare)) return false;
    __builtin_memcpy(next_, &item, sizeof item);
    next_ += sizeof item;
    return true;
  }

  template <class Walker>
  bool read_batch(Walker& walker) {
    memory_.attempt();
    for (batch_size_ = 0; batch_size_ < kBatchFrames && walker.has_frames() && !memory_.failed();)
      batch_[batch_size_++] = {walker.next(), {.kind = ItemKind::code}};
    return !memory_.failed();
  }

  // Each round follows all the frames' codes by one more pointer, with one system call.
  template <class Walker>
  void name_batch(Walker& walker, uint16_t interpreter) {
    bool missed = true;
    for (uint32_t round = 1; missed; ++round) {
      missed = false;
      memory_.fetch();
      for (uint32_t i = 0; i < batch_size_; ++i) {
        const WalkStep& step = batch_[i].step;
        Item& item = batch_[i].item;
        if (step.code == 0 || item.kind != ItemKind::code) continue;
        RecentCode& recent = recent_[(step.code * 0x9e3779b97f4a7c15 >> 32) % kRecentCodes];
        if (recent.address != step.code) {
          memory_.attempt(round < kMostRounds ? ProgramMemory::Wait::no : ProgramMemory::Wait::yes);
          walker.describe(step.code, code_ = {});
          const uint64_t key = hash_code(interpreter);
          missed = missed || memory_.missed();
          if (memory_.missed()) continue;
          const uint16_t slot = find_slot(key);
          const Unread cause = memory_.failed()     ? Unread::half_built
                               : sent_[slot] == key ? Unread::none
                                                    : send(key, slot);
          if (cause != Unread::none) {
            item = {.kind = ItemKind::unread, .cause = cause};
            continue;
          }
          recent = {step.code, slot};
        }
        item = {.kind = ItemKind::frame, .index = recent.slot, .value = step.instruction};
      }
    }
  }

  bool put_batch() {
    for (uint32_t i = 0; i < batch_size_; ++i) {
      const WalkStep& step = batch_[i].step;
      if (step.code != 0 && !put(batch_[i].item)) return false;
      if (step.is_entry && !put({.kind = ItemKind::entry, .value = step.anchor})) return false;
    }
    return true;
  }

  // Never 0.
  [[gnu::noinline]] uint64_t hash_code(uint16_t interpreter) {
    uint64_t hash = interpreter;
    const auto add_words = [&](uint64_t first, uint64_t second) {
      const auto product =
          static_cast<__uint128_t>(first ^ 0x9e3779b97f4a7c15) * (second ^ hash ^ 0xc2b2ae3d27d4eb4f);
      hash = static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
    };
    const auto add = [&](const char* bytes, uint64_t size) {
      uint64_t words[2];
      for (; size >= sizeof words; size -= sizeof words, bytes += sizeof words) {
        __builtin_memcpy(words, bytes, sizeof words);
        add_words(words[0], words[1]);
      }
      if (size == 0) return;
      // The rest, without what lies beyond it.
      __builtin_memcpy(words, bytes, sizeof words);
      const uint64_t mask = (uint64_t{1} << size % 8 * 8) - 1;
      add_words(size < 8 ? words[0] & mask : words[0], size < 8 ? 0 : words[1] & mask);
    };
    add(reinterpret_cast<const char*>(&code_), sizeof code_);
    for (uint32_t part = 0; part < kCodeParts; ++part) {
      const uint64_t size = code_.record.part_sizes[part];
      const uint64_t end = is_text(part) ? size : code_.hashed_end_bytes;
      const uint64_t head = size < end ? size : end;
      const uint64_t tail = size - head < end ? size - head : end;
      memory_.scan(code_.parts[part], head, add);
      memory_.scan(code_.parts[part] + size - tail, tail, add);
    }
    return hash | 1;
  }

  // The key's slot, or a free one.
  uint16_t find_slot(uint64_t key) const {
    uint64_t slot = (key >> 32) % kCodeSlots;
    while (sent_[slot] != 0 && sent_[slot] != key) slot = (slot + 1) % kCodeSlots;
    return static_cast<uint16_t>(slot);
  }

  [[gnu::noinline]] Unread send(uint64_t key, uint16_t slot) {
    uint64_t size = sizeof code_.record;
    for (const uint32_t part : code_.record.part_sizes) size += part;
    size = (size + alignof(Item) - 1) / alignof(Item) * alignof(Item);
    if (sent_count_ >= kCodeSlots / 8 * 7 || size > code_bytes_left_ || !has_room(sizeof(Item) + size))
      return Unread::no_room;
    code_bytes_left_ -= size;
    char* next = next_ + sizeof(Item);
    const auto append = [&](const char* bytes, uint64_t count) {
      __builtin_memcpy(next, bytes, count);
      next += count;
    };
    append(reinterpret_cast<const char*>(&code_.record), sizeof code_.record);
    memory_.attempt();
    for (uint32_t part = 0; part < kCodeParts; ++part)
      memory_.scan(code_.parts[part], code_.record.part_sizes[part], append);
    if (memory_.failed()) return Unread::half_built;
    put({.kind = ItemKind::code, .index = slot, .size = static_cast<uint32_t>(size)});
    next_ += size;
    sent_[slot] = key;
    ++sent_count_;
    sent_bytes_ += size;
    return Unread::none;
  }

  char* start_;
  char* next_;
  char* end_;
  uint64_t code_bytes_left_;  // in this sample
  uint64_t sent_count_;
  uint64_t sent_bytes_;
  bool must_forget_;
  WalkerHints hints_[kMaxLayouts];
  // Here rather than on the handler's stack.
  CodeDescription code_;
  RecentCode recent_[kRecentCodes];  // of this sample
  uint32_t batch_size_;
  BatchFrame batch_[kBatchFrames];

  ProgramMemory memory_;
  uint64_t sent_[kCodeSlots];  // the key of each slot's code, or 0
};

}  // namespace prof::shared
