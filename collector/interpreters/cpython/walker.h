#pragma once

#include <cstdint>

#include "preload/shared/interpreters/thread_storage.h"
#include "preload/shared/interpreters/walker.h"

namespace prof::interpreters::cpython {

// Offsets in bytes. One that a version lacks is 0.
struct Layout {
  uint8_t minor = 0;
  uint8_t header = 0;  // what a free-threaded build adds to the start of every object

  struct {
    uint8_t id, top;
  } thread = {};
  // The _PyCFrame that each run of the evaluation loop keeps on the C stack, in 3.11 and 3.12.
  struct {
    uint8_t frame, previous;
  } cframe = {};
  struct {
    uint8_t previous, code, instruction, entry_mark, bytecode_copy;
  } frame = {};
  struct {
    uint8_t first_line, file, name, lines, bytecode, bytecode_copies;
  } code = {};
  struct {
    uint8_t ascii_data, data, kind_shift;
  } string = {};
};

class Walker {
 public:
  using Layout = cpython::Layout;

  Walker(shared::ProgramMemory& memory, const Layout& layout) : memory_(memory), layout_(layout) {}

  // The thread state is the value of a pthread key, also while the thread is without the GIL.
  void start(const shared::ThreadIdentity& thread, shared::WalkerHints& hints) {
    auto& [own_key, state_key] = hints.words;
    const auto is_state = [&](uint64_t value) {
      return memory_.word(value + layout_.thread.id) == thread.self;
    };
    if (!is_state(memory_.word(state_key)))
      state_key = shared::KeyValues(memory_, thread).find(own_key, is_state);
    frame_ = memory_.word(memory_.word(state_key) + layout_.thread.top);
    if (!has_cframes() || frame_ == 0) return;
    enter_cframe(frame_);
    fallback_ = memory_.word(cframe_ + layout_.cframe.previous);
  }

  bool has_frames() const { return frame_ != 0; }

  // While an exception is thrown into a generator, those that delegate to it are in the chain, with no loop.
  shared::WalkStep next() {
    const uint64_t frame = frame_;
    frame_ = memory_.word(frame + layout_.frame.previous);
    memory_.require(frame_ == 0 || frame_ != landmark_);
    if ((steps_ & (steps_ + 1)) == 0) landmark_ = frame;
    const bool is_top = steps_++ == 0;
    if (layout_.minor < 11) {
      const auto instruction =
          static_cast<uint64_t>(memory_.read<int32_t>(frame + layout_.frame.instruction));
      // The top frame is linked a little longer than it runs.
      return {code_of(frame), instruction * (layout_.minor == 9 ? 1 : kUnitBytes),
              is_running(frame) || (is_top && frame_ != 0)};
    }
    const auto mark = memory_.read<uint8_t>(frame + layout_.frame.entry_mark);
    // From 3.12 the entry is a frame of its own, on the C stack.
    shared::WalkStep step{.is_entry = layout_.minor == 11 ? mark != 0 : mark >= kOwnedByCStack,
                          .anchor = frame};
    if (!step.is_entry || layout_.minor == 11) {
      step.code = code_of(frame);
      step.instruction = instruction_of(frame, step.code);
    }
    // A compiler may make a new frame the top one before it links it. The link is then that of the last call.
    if (has_cframes() && is_top && !step.is_entry && step.instruction < step.code + layout_.code.bytecode)
      memory_.require(!has_left(frame_));
    if (has_cframes() && step.is_entry) {
      const uint64_t outer = memory_.word(cframe_ + layout_.cframe.previous);
      step.is_entry = memory_.word(outer + layout_.cframe.frame) == frame_;
      step.anchor = cframe_;
      if (step.is_entry) cframe_ = outer;
      memory_.require(step.is_entry || layout_.minor == 11);
    }
    memory_.require(frame_ != 0 || step.is_entry);
    return step;
  }

  // A _PyCFrame is linked before it is filled in.
  void recover() {
    enter_cframe(fallback_);
    fallback_ = landmark_ = steps_ = 0;
  }

  void describe(uint64_t code, shared::CodeDescription& description) {
    constexpr uint64_t kType = 8;
    constexpr uint64_t kSize = 16;
    constexpr uint64_t kTypeName = 24;
    constexpr uint64_t kBytesData = 32;
    const uint64_t header = layout_.header;
    // By name, since a program that links libpython may have a copy of the type.
    const char* expected = "code";
    memory_.scan(memory_.word(memory_.word(code + header + kType) + header + kTypeName), sizeof "code",
                 [&](const char* bytes, uint64_t size) {
                   while (size-- != 0) memory_.require(*bytes++ == *expected++);
                 });
    shared::CodeRecord& record = description.record;
    record.first_line = memory_.read<int32_t>(code + layout_.code.first_line);
    const uint64_t bytecode = code + layout_.code.bytecode;
    if (layout_.minor < 11) {
      record.bytecode_size = memory_.read<uint32_t>(memory_.word(bytecode) + kSize);
    } else {
      record.bytecode = bytecode;
      record.bytecode_size = memory_.read<uint32_t>(code + header + kSize) * kUnitBytes;
    }
    describe_text(memory_.word(code + layout_.code.name), shared::kCodeName, description);
    describe_text(memory_.word(code + layout_.code.file), shared::kCodeFile, description);
    const uint64_t lines = memory_.word(code + layout_.code.lines);
    description.set_part(shared::kCodeLines, lines + header + kBytesData,
                         memory_.word(lines + header + kSize));
  }

  // The bytes in each character of a code's name or file.
  static unsigned character_bytes(const shared::CodeRecord& record, shared::CodePart part) {
    return record.extra >> 8 * part & 0xff;
  }

  static constexpr uint32_t kUnitBytes = 2;  // of bytecode

 private:
  static constexpr uint8_t kOwnedByCStack = 3;

  bool has_cframes() const { return layout_.cframe.previous != 0; }

  // Before 3.11, each frame that runs has a loop of its own. The marks are f_executing, and f_stackdepth
  // before f_gen.
  bool is_running(uint64_t frame) {
    const uint64_t mark = frame + layout_.frame.entry_mark;
    if (layout_.minor == 9) return memory_.read<uint8_t>(mark) != 0;
    return memory_.read<int32_t>(mark) < 0 || memory_.word(mark + sizeof(uint64_t)) == 0;
  }

  // In 3.11 and 3.12, whether the frame's last instruction was a return or a yield.
  bool has_left(uint64_t frame) {
    constexpr uint8_t kReturnValue = 83;
    constexpr uint8_t kReturnConstant = 121;
    const uint8_t yield_value = layout_.minor == 11 ? 86 : 150;
    const auto opcode = memory_.read<uint8_t>(memory_.word(frame + layout_.frame.instruction));
    return opcode == kReturnValue || opcode == kReturnConstant || opcode == yield_value;
  }

  void enter_cframe(uint64_t cframe) {
    cframe_ = cframe;
    frame_ = memory_.word(cframe + layout_.cframe.frame);
  }

  uint64_t code_of(uint64_t frame) {
    constexpr uint64_t kTagBits = 3;  // from 3.14
    const uint64_t code = memory_.word(frame + layout_.frame.code) & ~kTagBits;
    memory_.require(code != 0);
    return code;
  }

  // A free-threaded build may give the thread its own copy of the bytecode.
  uint64_t instruction_of(uint64_t frame, uint64_t code) {
    const uint64_t instruction = memory_.word(frame + layout_.frame.instruction);
    const uint64_t copy =
        layout_.frame.bytecode_copy != 0 ? memory_.read<uint32_t>(frame + layout_.frame.bytecode_copy) : 0;
    if (copy == 0) return instruction;
    const uint64_t copies = memory_.word(code + layout_.code.bytecode_copies);
    return instruction - memory_.word(copies + (1 + copy) * sizeof(uint64_t)) + code + layout_.code.bytecode;
  }

  void describe_text(uint64_t string, shared::CodePart part, shared::CodeDescription& description) {
    constexpr uint64_t kLength = 16;
    constexpr uint64_t kState = 32;
    constexpr uint32_t kKindBits = 7;
    constexpr uint32_t kCompact = 8;
    constexpr uint32_t kAscii = 16;
    const uint32_t state =
        memory_.read<uint32_t>(string + layout_.header + kState) >> layout_.string.kind_shift % 32;
    const uint64_t width = state & kKindBits;
    memory_.require(width == 1 || width == 2 || width == 4);
    const uint64_t data = (state & kCompact) == 0 ? memory_.word(string + layout_.string.data)
                          : (state & kAscii) != 0 ? string + layout_.string.ascii_data
                                                  : string + layout_.string.data;
    description.set_part(part, data, memory_.word(string + layout_.header + kLength) * width);
    description.record.extra |= width << 8 * part;
  }

  shared::ProgramMemory& memory_;
  const Layout& layout_;
  uint64_t frame_ = 0;  // the next
  uint64_t cframe_ = 0;
  uint64_t fallback_ = 0;
  // A chain that is a loop comes back to the landmark, which moves on ever more seldom.
  uint64_t landmark_ = 0;
  uint64_t steps_ = 0;
};

}  // namespace prof::interpreters::cpython
