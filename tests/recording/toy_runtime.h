// A third runtime, whose frames are a list in the test's own memory.
#pragma once

#include <unistd.h>

#include <memory>
#include <string>
#include <vector>

#include "collector/interpreters/frame_reader.h"
#include "preload/shared/interpreters/frame_writer.h"

namespace prof::test {

template <class T>
uint64_t address_of(const T* pointer) {
  return reinterpret_cast<uint64_t>(pointer);
}

// `calls` is a counter.
inline uint64_t gather_own(void* calls, iovec out, const iovec* pieces, uint32_t count) {
  ++*static_cast<int*>(calls);
  return std::max<ssize_t>(0, process_vm_readv(getpid(), &out, 1, pieces, count, 0));
}

struct ToyCode {
  char name[8] = {};
  uint64_t lines_size = 1;
  uint8_t lines[4000] = {1};  // one for each instruction
};

struct ToyFrame {
  const ToyFrame* caller = nullptr;
  const ToyCode* code = nullptr;
  uint64_t instruction = 0;
};

// ThreadIdentity::self is the top frame.
struct ToyWalker {
  struct Layout {
    char unused = 0;
  };

  ToyWalker(shared::ProgramMemory& reader, const Layout& /*layout*/) : memory(reader) {}
  void start(const shared::ThreadIdentity& thread, shared::WalkerHints& /*hints*/) { frame = thread.self; }
  bool has_frames() const { return frame != 0; }
  shared::WalkStep next() {
    const uint64_t at = std::exchange(frame, memory.word(frame));
    return {memory.word(at + offsetof(ToyFrame, code)), memory.word(at + offsetof(ToyFrame, instruction)),
            frame == 0};
  }
  void recover() { frame = 0; }
  void describe(uint64_t code, shared::CodeDescription& description) {
    const uint64_t size = memory.word(code + offsetof(ToyCode, lines_size));
    description.record.bytecode_size = static_cast<uint32_t>(size);
    description.set_part(shared::kCodeName, code, sizeof ToyCode::name);
    description.set_part(shared::kCodeLines, code + offsetof(ToyCode, lines), size);
  }

  shared::ProgramMemory& memory;
  uint64_t frame = 0;
};

// Its file has the tag 1, and its evaluation loop is at address 1.
struct ToyInterpreter : interpreters::Interpreter {
  ToyInterpreter() : Interpreter({{.tag = 1}}, "[toy]", {}) {}

  void decode(const interpreters::SentCode& sent, interpreters::Code& code) override {
    const std::string_view name = sent.parts[shared::kCodeName];
    code.name = name.substr(0, name.find('\0'));
    for (size_t at = 0; const char line : sent.parts[shared::kCodeLines]) code.add_line(at++, line);
  }
  std::vector<size_t> find_loops(interpreters::NativeFrames frames) override {
    std::vector<size_t> loops;
    for (size_t index = 0; index < frames.size(); ++index) {
      if (file().holds(frames[index]) && frames[index].address == 1) loops.push_back(index);
    }
    return loops;
  }
  std::string_view awaited_lock(const interpreters::FutexWait& /*wait*/) override { return ""; }
};

}  // namespace prof::test
