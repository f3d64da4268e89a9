#include <cstdlib>

#include "collector/symbols/demangle.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view symbol(reinterpret_cast<const char*>(data), size);
  const std::string_view function = prof::symbols::without_clone_suffix(symbol);
  if (!symbol.starts_with(function) || prof::symbols::demangle(function).name.empty() != symbol.empty())
    std::abort();
  return 0;
}
