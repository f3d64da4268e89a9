#include "collector/interpreters/cpython/cpython.h"

#include <fmt/format.h>

#include <mutex>

#include "collector/interpreters/native_functions.h"
#include "collector/interpreters/walkers.h"

namespace prof::interpreters::cpython {
namespace {

constexpr uint8_t kFreeThreadedHeader = 16;

struct Version {
  Layout layout;
  uint64_t code_type_size = 0;  // PyCode_Type's tp_basicsize, which is another in a build with other objects
};

// From each version's headers. They are the same for x86-64 and AArch64.
constexpr Version kVersions[] = {
    {{9, 0, {176, 24}, {}, {24, 32, 104, 116, 0}, {40, 104, 112, 120, 48, 0}, {48, 72, 2}}, 176},
    {{10, 0, {176, 24}, {}, {24, 32, 96, 80, 0}, {40, 104, 112, 120, 48, 0}, {48, 72, 2}}, 176},
    {{11, 0, {152, 56}, {8, 16}, {48, 32, 56, 68, 0}, {72, 112, 128, 136, 184, 0}, {48, 72, 2}}, 184},
    {{12, 0, {136, 56}, {0, 8}, {8, 0, 56, 70, 0}, {68, 112, 128, 136, 192, 0}, {40, 56, 2}}, 192},
    {{13, 0, {152, 72}, {}, {8, 0, 56, 70, 0}, {68, 112, 128, 136, 200, 0}, {40, 56, 2}}, 200},
    {{13, 16, {152, 72}, {}, {8, 0, 56, 70, 0}, {84, 128, 144, 152, 216, 0}, {56, 72, 2}}, 216},
    {{14, 0, {152, 72}, {}, {8, 0, 56, 74, 0}, {68, 112, 128, 136, 208, 0}, {40, 56, 2}}, 208},
    {{14, 16, {152, 72}, {}, {8, 0, 56, 78, 72}, {84, 128, 144, 152, 232, 224}, {56, 72, 8}}, 232},
};

class CPython : public Interpreter {
 public:
  CPython(const LoadedFile& file, const Layout& layout, ElfAddress loop)
      : Interpreter(file, "[python]", Walkers::layout_for<Walker>(layout)),
        minor_(layout.minor),
        loop_address_(loop),
        runtime_(file.find("_PyRuntime").value_or(elf::ElfRange{})) {}

  void decode(const SentCode& sent, Code& code) override { decode_code(minor_, sent, code); }

  std::vector<size_t> find_loops(NativeFrames frames) override {
    std::vector<size_t> loops;
    for (size_t index = 0; index < frames.size(); ++index) {
      if (is_loop(frames[index])) loops.push_back(index);
    }
    return loops;
  }

  // With -X perf, the loop is entered through generated trampolines that have the functions' names. With the
  // JIT, it calls generated code.
  std::vector<size_t> find_stand_ins(NativeFrames frames) override {
    std::vector<size_t> called = find_called_generated_code(frames);
    const auto is_beside_loop = [&](size_t index) {
      return (index != 0 && is_loop(frames[index - 1])) ||
             (index + 1 < frames.size() && is_loop(frames[index + 1]));
    };
    if (std::ranges::none_of(called, is_beside_loop)) called.clear();
    return called;
  }

  // The GIL is the only lock whose futexes lie within _PyRuntime.
  std::string_view awaited_lock(const FutexWait& wait) override {
    return runtime_.holds(wait.address - file().mapping.bias) ? "GIL" : "";
  }

 private:
  bool is_loop(const unwinding::UnwoundFrame& frame) {
    if (!file().holds(frame)) return false;
    // It takes milliseconds to read, which would delay the layout.
    std::call_once(loop_read_, [this] { loop_.add(*file().mapping.module, loop_address_); });
    return loop_.holds(frame.address);
  }

  unsigned minor_;
  ElfAddress loop_address_;
  elf::ElfRange runtime_;
  std::once_flag loop_read_;
  NativeFunctions loop_;
};

template <class Value>
Value read_variable(const LoadedFile& file, const std::string& symbol, uint64_t offset = 0) {
  Value value{};
  if (const auto found = file.find(symbol))
    file.mapping.module->elf().read_value(ElfAddress{found->start.value + offset}, value);
  return value;
}

}  // namespace

Recognition recognise(const LoadedFile& file) {
  if (!file.find("PyEval_EvalCode")) return {};
  const std::optional<elf::ElfRange> loop = file.find("_PyEval_EvalFrameDefault");
  // Py_Version is from 3.11. Each version before it is known by a function that it added.
  auto number = read_variable<uint32_t>(file, "Py_Version") >> 16;
  if (number == 0 && !file.find("PyCMethod_New")) return {.unsupported = "CPython before 3.9"};
  if (number == 0) number = file.find("PyAIter_Check") ? 0x30a : 0x309;
  const std::string name = fmt::format("CPython {}.{}", number >> 8, number & 0xff);
  const uint8_t header = file.find("_Py_DecRefShared") ? kFreeThreadedHeader : 0;
  constexpr uint64_t kBasicSize = 32;
  for (const auto& [layout, code_type_size] : kVersions) {
    if (number != (0x300U | layout.minor) || layout.header != header) continue;
    if (!loop || read_variable<uint64_t>(file, "PyCode_Type", header + kBasicSize) != code_type_size)
      return {.unsupported = "this build of " + name};
    return {std::make_shared<CPython>(file, layout, loop->start)};
  }
  return {.unsupported = name};
}

}  // namespace prof::interpreters::cpython
