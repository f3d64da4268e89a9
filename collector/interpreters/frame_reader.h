#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "collector/interpreters/interpreter.h"

namespace prof::interpreters {

// A process's interpreters, by the index of their layouts. Any may be null.
using Interpreters = std::array<std::shared_ptr<Interpreter>, shared::kMaxLayouts>;

struct InterpretedFrame {
  std::shared_ptr<const Code> code;             // null where frames are missing, and in a run that has none
  shared::Unread cause = shared::Unread::none;  // in the first case
  uint64_t instruction = 0;
  bool is_entry = false;  // see ItemKind::entry
  uint64_t anchor = 0;
};

// A thread's frames in one interpreter.
struct InterpretedStack {
  std::vector<InterpretedFrame> frames;  // innermost first
  bool was_walked = false;
};
using InterpretedStacks = std::array<InterpretedStack, shared::kMaxLayouts>;

// Decodes a code once for all the threads that send it. Several threads may call it at once.
class CodeCache {
 public:
  // Null if the bytes are malformed.
  std::shared_ptr<const Code> decode(Interpreter& interpreter, std::string_view bytes);

 private:
  std::mutex mutex_;
  std::unordered_map<size_t, std::weak_ptr<const Code>> codes_;  // by a hash of the bytes and the interpreter
  size_t size_after_sweep_ = 0;
  uint32_t serial_ = 0;
};

// Reads what one FrameWriter writes. The bytes may be anything, and may change while they are read.
class FrameReader {
 public:
  void read(std::span<const std::byte> items, const Interpreters& interpreters, CodeCache& cache);
  const InterpretedStacks& stacks() const { return stacks_; }

 private:
  void store(uint16_t slot, std::string_view bytes, Interpreter& interpreter, CodeCache& cache);
  void add(const shared::Item& item, std::vector<InterpretedFrame>& frames) const;

  std::unordered_map<uint16_t, std::shared_ptr<const Code>> slots_;
  uint64_t bytes_in_slots_ = 0;
  InterpretedStacks stacks_;
};

}  // namespace prof::interpreters
