#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "collector/symbols/module_symbols.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  prof::Descriptor file(memfd_create("module", MFD_CLOEXEC));
  if (write(file.get(), data, size) != static_cast<ssize_t>(size)) return 0;
  prof::symbols::ModuleSymbols symbols(std::move(file), "/nonexistent/module.so", "", {});
  // The seeds are libraries whose code lies in their first page.
  for (uint64_t address = 0x200; address < 0x1000; address += 13) {
    const prof::symbols::SymbolizedFrames frames = symbols.frames_at({address});
    if (frames.empty() || frames.back().function.name.empty()) std::abort();
  }
  return 0;
}
