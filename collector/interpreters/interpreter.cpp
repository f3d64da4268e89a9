#include "collector/interpreters/interpreter.h"

#include "collector/interpreters/cpython/cpython.h"
#include "collector/interpreters/ruby/ruby.h"

namespace prof::interpreters {

std::vector<size_t> Interpreter::find_called_generated_code(NativeFrames frames) const {
  std::vector<size_t> called;
  bool is_called = true;
  for (size_t index = 0; index < frames.size(); ++index) {
    if (frames[index].kind == unwinding::CodeKind::file) {
      is_called = file_.holds(frames[index]);
    } else if (is_called) {
      called.push_back(index);
    }
  }
  return called;
}

Recognition recognise(const LoadedFile& file) {
  // No interpreter is smaller, and most libraries are.
  constexpr uint64_t kLeastCodeBytes = 1 << 20;
  if (file.mapping.end.value - file.mapping.start.value < kLeastCodeBytes) return {};
  for (const auto plug_in : {cpython::recognise, ruby::recognise}) {
    if (Recognition found = plug_in(file); found.interpreter || !found.unsupported.empty()) return found;
  }
  return {};
}

}  // namespace prof::interpreters
