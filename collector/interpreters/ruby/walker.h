#pragma once

#include <cstdint>

#include "preload/shared/interpreters/thread_storage.h"
#include "preload/shared/interpreters/walker.h"

namespace prof::interpreters::ruby {

struct Layout {
  // ruby_current_ec is among these words of the module's thread-local variables.
  uint32_t tls_module = 0;
  uint32_t tls_offset = 0;
  uint32_t tls_words = 0;

  uint16_t frame_bytes = 0;
  uint8_t lines = 0;  // the offset of insns_info in an iseq's body
  uint8_t is_3_1 = 0;
};

// An iseq's line entries are ordered by position. The index is a bit for each position where one begins: the
// first positions have their ranks in fields of 7 bits, and blocks hold the bits of the others.
inline constexpr uint64_t kLineEntryBytes = 12;
inline constexpr uint64_t kRankedPositions = 54;
inline constexpr uint64_t kRanksInWord = 9;
inline constexpr uint64_t kBlockPositions = 512;
inline constexpr uint64_t kBlockBytes = 80;

class Walker {
 public:
  using Layout = ruby::Layout;

  Walker(shared::ProgramMemory& memory, const Layout& layout) : memory_(memory), layout_(layout) {}

  void start(const shared::ThreadIdentity& thread, shared::WalkerHints& hints) {
    find_context(thread, hints);
  }

  // Gives the execution context of the thread's fiber, or 0. It is known by a top frame within its own VM
  // stack.
  uint64_t find_context(const shared::ThreadIdentity& thread, shared::WalkerHints& hints) {
    constexpr uint32_t kMostWords = 512;
    const uint64_t first = shared::find_tls_block(memory_, thread, layout_.tls_module) + layout_.tls_offset;
    uint64_t& index = hints.words[0];
    const auto context = [&] { return memory_.word(first + index * kWord); };
    if (enter(context())) return context();
    for (index = 0; index < layout_.tls_words && index < kMostWords; ++index) {
      if (enter(context())) return context();
    }
    index = 0;
    return 0;
  }

  // The outermost frame is a dummy.
  bool has_frames() const { return frame_ + layout_.frame_bytes < end_; }

  shared::WalkStep next() {
    constexpr uint64_t kIseq = 16;
    constexpr uint64_t kEnvironment = 32;
    constexpr uint64_t kTypeBits = 0x7fff0001;
    constexpr uint64_t kMethodType = 0x11110001;
    constexpr uint64_t kTopType = 0x44440001;
    constexpr uint64_t kDummyType = 0x79990001;
    constexpr uint64_t kFinish = 0x20;
    constexpr uint64_t kWithoutBytecode = 0x80;
    const uint64_t frame = frame_;
    frame_ += layout_.frame_bytes;
    const uint64_t pc = memory_.word(frame);
    const uint64_t iseq = memory_.word(frame + kIseq);
    const uint64_t environment = memory_.word(frame + kEnvironment);
    const uint64_t flags = memory_.word(environment);
    // An environment that is moving to the heap has a pointer in place of its flags.
    memory_.require((flags & 1) != 0);
    const uint64_t type = flags & kTypeBits;
    // The frames under which Ruby parses a file or starts an extension run nothing.
    if ((flags & kWithoutBytecode) != 0 || type == kDummyType || (type == kTopType && pc == 0)) return {};
    memory_.require(iseq != 0 && (frame != top_ || type != kMethodType || is_own_method(environment, iseq)));
    // A call from C sets the flag only after it has pushed the frame.
    const bool is_entry =
        (flags & kFinish) != 0 ||
        (frame == top_ && (memory_.word(memory_.word(frame_ + kEnvironment)) & kWithoutBytecode) != 0);
    // The pc is past the start of the instruction that runs.
    return {iseq, pc - kWord, is_entry};
  }

  // The frames are an array, so those further out do not depend on the one that failed.
  void recover() {}

  void describe(uint64_t iseq, shared::CodeDescription& description) {
    constexpr uint64_t kIseqType = 0x701a;
    constexpr uint64_t kBody = 16;
    constexpr uint64_t kSize = 4;
    constexpr uint64_t kBytecode = 8;
    constexpr uint64_t kPath = 64;
    constexpr uint64_t kLabel = 80;
    constexpr uint64_t kFirstLine = 88;
    constexpr uint64_t kLineCount = 16;
    constexpr uint64_t kLineIndex = 24;
    memory_.require((memory_.word(iseq) & kInternalTypeBits) == kIseqType);
    const uint64_t body = memory_.word(iseq + kBody);
    const uint64_t positions = memory_.read<uint32_t>(body + kSize);
    shared::CodeRecord& record = description.record;
    record.bytecode = memory_.word(body + kBytecode);
    record.bytecode_size = static_cast<uint32_t>(positions * kWord);
    // An instruction is the address of its native code.
    record.extra = memory_.word(record.bytecode);
    record.first_line = memory_.read<int32_t>(body + kFirstLine) >> (layout_.is_3_1 != 0 ? 1 : 0);
    describe_text(memory_.word(body + kLabel), shared::kCodeName, description);
    describe_text(path_in(memory_.word(body + kPath)), shared::kCodeFile, description);

    // The tables are large, and a line that moves nearly always moves the last one too.
    description.hashed_end_bytes = 256;
    const uint64_t lines = body + layout_.lines;
    const uint64_t count = memory_.read<uint32_t>(lines + kLineCount);
    description.set_part(shared::kCodeLines, memory_.word(lines), count * kLineEntryBytes);
    const uint64_t index_bytes =
        positions < kRankedPositions
            ? (positions + kRanksInWord - 1) / kRanksInWord * kWord
            : kRankedPositions / kRanksInWord * kWord +
                  (positions - kRankedPositions + kBlockPositions - 1) / kBlockPositions * kBlockBytes;
    if (count > 1)
      description.set_part(shared::kCodeLineIndex, memory_.word(lines + kLineIndex), index_bytes);
  }

 private:
  static constexpr uint64_t kWord = sizeof(uint64_t);
  static constexpr uint64_t kObjectTypeBits = 0x1f;
  static constexpr uint64_t kInternalTypeBits = 0xf01f;
  static constexpr uint64_t kStringType = 5;
  static constexpr uint64_t kArrayType = 7;
  static constexpr uint64_t kStorageFlag = 0x2000;  // an array is embedded, or a string is not

  bool enter(uint64_t context) {
    constexpr uint64_t kStackWords = 8;
    constexpr uint64_t kTopFrame = 16;
    constexpr uint64_t kMostStackWords = uint64_t{1} << 32;
    const uint64_t stack = memory_.word(context);
    const uint64_t words = memory_.word(context + kStackWords);
    const uint64_t top = memory_.word(context + kTopFrame);
    const uint64_t end = stack + words * kWord;
    if (stack == 0 || words > kMostStackWords || top <= stack || top >= end || layout_.frame_bytes == 0 ||
        (end - top) % layout_.frame_bytes != 0) {
      return false;
    }
    frame_ = top_ = top;
    end_ = end;
    return true;
  }

  // A frame may be pushed before it is filled in, as by YJIT in 3.1, and then has the iseq of the last call.
  // Its environment is written first, with the method entry.
  bool is_own_method(uint64_t environment, uint64_t iseq) {
    constexpr uint64_t kMethodEntryType = 0x601a;
    constexpr uint64_t kDefinition = 16;
    constexpr uint8_t kDefinitionTypeBits = 0xf;  // all clear for an iseq
    const uint64_t entry = memory_.word(environment - 2 * kWord);
    if (entry == 0 || (memory_.word(entry) & kInternalTypeBits) != kMethodEntryType) return true;
    const uint64_t definition = memory_.word(entry + kDefinition);
    return (memory_.read<uint8_t>(definition) & kDefinitionTypeBits) != 0 ||
           memory_.word(definition + kWord) == iseq;
  }

  // It is a string, or an array of the path as it was given and the real one, which eval's code lacks.
  uint64_t path_in(uint64_t object) {
    constexpr uint64_t kEmbedded = 16;
    constexpr uint64_t kPointer = 32;
    constexpr uint64_t kMostSpecialValue = 0xff;  // such as nil
    const uint64_t flags = memory_.word(object);
    if ((flags & kObjectTypeBits) != kArrayType) return object;
    const uint64_t paths = (flags & kStorageFlag) != 0 ? object + kEmbedded : memory_.word(object + kPointer);
    const uint64_t real = memory_.word(paths + kWord);
    return real > kMostSpecialValue ? real : memory_.word(paths);
  }

  void describe_text(uint64_t string, shared::CodePart part, shared::CodeDescription& description) {
    constexpr uint64_t kLength = 16;
    constexpr uint64_t kData = 24;
    const uint64_t flags = memory_.word(string);
    memory_.require((flags & kObjectTypeBits) == kStringType);
    const bool is_embedded = (flags & kStorageFlag) == 0;
    if (is_embedded && layout_.is_3_1 != 0)
      return description.set_part(part, string + kLength, flags >> 14 & 31);
    description.set_part(part, is_embedded ? string + kData : memory_.word(string + kData),
                         memory_.word(string + kLength));
  }

  shared::ProgramMemory& memory_;
  const Layout& layout_;
  uint64_t top_ = 0;
  uint64_t frame_ = 0;  // the next
  uint64_t end_ = 0;
};

}  // namespace prof::interpreters::ruby
