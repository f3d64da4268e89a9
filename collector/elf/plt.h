// The stubs through which a module calls other modules.
#pragma once

#include <optional>
#include <string_view>

#include "collector/elf/code_view.h"
#include "collector/elf/elf_file.h"

namespace prof::elf {

// It leads to a symbol, or else to what the resolver at an address in the same file chooses.
struct PltStub {
  ElfRange range;
  std::string_view symbol;
  uint64_t resolver = 0;
};

std::optional<PltStub> plt_stub_at(const ElfFile& file, uint64_t address);

// Each CPU's folder defines the rest.

struct PltEntry {
  ElfRange range;
  ElfRelocation relocation;  // of its GOT entry
};

std::optional<PltEntry> plt_entry_at(const ElfFile& file, const ElfSection& section, uint64_t address);

// The type of a relocation whose addend is the address of a resolver.
extern const uint32_t kResolverRelocation;

// The GOT entry through which the code at the address jumps at once, if it does.
std::optional<uint64_t> plt_slot_of(CodeView& code, uint64_t address);

// How many words have been pushed since the call, if the address is on a lazy stub's way to the loader's
// resolver.
std::optional<int> plt_words_pushed(CodeView& code, uint64_t address);

}  // namespace prof::elf
