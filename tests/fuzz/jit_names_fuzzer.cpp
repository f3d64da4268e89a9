#include <cstdlib>

#include "collector/symbols/jit/jit_locations.h"
#include "collector/symbols/jit/jitdump.h"
#include "collector/symbols/jit/perf_map.h"
#include "collector/symbols/jit/runtime_names.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  prof::symbols::JitCode code;
  prof::symbols::JitLocations locations;
  locations.add(code, {0, 0x1008, 1});
  if (prof::symbols::parse_perf_map(bytes, 0, code) > size) std::abort();
  prof::symbols::JitdumpParser().parse(bytes, 0, code);
  locations.update(code);
  for (size_t i = 0; i < code.size(); ++i) {
    if (code.find(code[i].start + code[i].size - 1, INT64_MAX) == nullptr) std::abort();
    if (prof::symbols::parse_runtime_name(code[i].name).name.empty()) std::abort();
  }
  return 0;
}
