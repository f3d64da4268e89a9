// The interface of a runtime's plug-in. Each folder has one, with the walker that reads its frames.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collector/interpreters/code.h"
#include "collector/unwinding/address_space.h"
#include "preload/shared/interpreters/program_memory.h"
#include "preload/shared/thread_data.h"

namespace prof::interpreters {

// A file as one process has loaded it.
struct LoadedFile {
  unwinding::CodeMapping mapping;  // which has a module
  uint64_t tls_module = 0;

  bool holds(const unwinding::UnwoundFrame& frame) const {
    return frame.kind == unwinding::CodeKind::file && frame.tag == mapping.tag;
  }
  // An exported symbol, or one from a symbol table that is quick to search.
  std::optional<elf::ElfRange> find(const std::string& symbol) const {
    constexpr uint64_t kMostTableBytes = 4 << 20;
    return mapping.module->find_symbol(symbol, kMostTableBytes);
  }
};

using NativeFrames = std::span<const unwinding::UnwoundFrame>;  // outermost first

// A thread that waits on a futex.
struct FutexWait {
  uint64_t address = 0;
  const shared::ThreadIdentity& thread;
  shared::ProgramMemory& memory;
};

// An interpreter in one process and its forks. Several threads may call it at once.
class Interpreter {
 public:
  Interpreter(LoadedFile file, std::string_view module, const shared::InterpreterLayout& layout)
      : file_(std::move(file)), module_(module), layout_(layout) {}
  virtual ~Interpreter() = default;

  const LoadedFile& file() const { return file_; }
  std::string_view module() const { return module_; }  // of its scripts, such as "[python]"
  const shared::InterpreterLayout& layout() const { return layout_; }

  // Fills in the name, the file and the lines.
  virtual void decode(const SentCode& sent, Code& code) = 0;

  // The index of the native frame of each run of the evaluation loop.
  virtual std::vector<size_t> find_loops(NativeFrames frames) = 0;
  // False while it cannot tell a loop from the rest of its file.
  virtual bool knows_loops() { return true; }
  // The indexes of the generated frames that only stand for interpreted ones, as a JIT's do.
  virtual std::vector<size_t> find_stand_ins(NativeFrames frames) {
    return find_called_generated_code(frames);
  }

  // The name of the interpreter's lock, if the thread waits for that. Otherwise empty.
  virtual std::string_view awaited_lock(const FutexWait& wait) = 0;

 protected:
  // The indexes of the generated frames whose nearest native caller is in the interpreter's file, or unknown.
  std::vector<size_t> find_called_generated_code(NativeFrames frames) const;

 private:
  LoadedFile file_;
  std::string_view module_;
  shared::InterpreterLayout layout_;
};

// Neither is set for a file that holds no interpreter.
struct Recognition {
  std::shared_ptr<Interpreter> interpreter;
  std::string unsupported;  // such as "CPython 3.8"
};

Recognition recognise(const LoadedFile& file);

}  // namespace prof::interpreters
