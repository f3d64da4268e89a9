#include "collector/interpreters/interpreter.h"

#include "collector/interpreters/cpython/cpython.h"
#include "collector/interpreters/ruby/ruby.h"

namespace prof::interpreters {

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
