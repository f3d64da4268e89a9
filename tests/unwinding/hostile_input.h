#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <random>
#include <span>
#include <vector>

#include "collector/unwinding/generated/generated_code.h"
#include "collector/unwinding/unwinder.h"

namespace prof::test {

// Takes any bytes for an ELF file and for generated code, and unwinds made-up stacks through them. Returns
// how many frames that gave, and aborts if the memo changes a result.
inline size_t unwind_through_bytes(std::span<const std::byte> bytes) {
  Descriptor file(memfd_create("module", MFD_CLOEXEC));
  if (write(file.get(), bytes.data(), bytes.size()) != static_cast<ssize_t>(bytes.size())) return 0;
  constexpr uint64_t kModule = 0x10000000;
  constexpr uint64_t kGenerated = 0x20000000;
  constexpr uint64_t kStack = 0x30000000;
  constexpr size_t kWords = 64;
  uint64_t code_start = kModule;
  uint64_t code_size = bytes.size() + 1;

  unwinding::AddressSpace space;
  space.add({.start = {kGenerated},
             .end = {kGenerated + bytes.size() + 1},
             .kind = unwinding::CodeKind::generated});
  if (const std::shared_ptr<unwinding::UnwindModule> module =
          unwinding::UnwindModule::open(std::move(file))) {
    const RuntimeAddress end{kModule + bytes.size()};
    const uint64_t bias = module->elf().load_bias({kModule}, end, {0}).value_or(0);
    space.add({{kModule}, end, module, bias, 1});
    if (const elf::ElfSection* text = module->elf().section(".text")) {
      code_start = text->header.sh_addr + bias;
      code_size = text->header.sh_size | 1;
    }
  }
  unwinding::GeneratedCode generated;
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (const auto* frames =
          space.mappings()[0].module ? space.mappings()[0].module->elf().section(".eh_frame") : nullptr) {
    const auto table = unwinding::FrameTable::of_eh_frame(
        text.substr(frames->header.sh_offset, frames->header.sh_size), kGenerated + frames->header.sh_addr);
    generated.registered().add(table, 1, 0);
  }
  const unwinding::UnwindOptions options{
      .step_through_unmapped = true,
      .read_code =
          [bytes](RuntimeAddress address, std::span<std::byte> out) {
            const auto rest = bytes.subspan(std::min<uint64_t>(address.value - kGenerated, bytes.size()));
            const size_t count = std::min(rest.size(), out.size());
            std::copy_n(rest.begin(), count, out.begin());
            return count;
          },
      .generated = &generated};

  std::mt19937_64 random(bytes.size());
  const auto some_word = [&]() -> uint64_t {
    switch (random() % 8) {
      case 0:
        return random();
      case 1:
        return kGenerated + random() % (bytes.size() + 1);
      case 2:
      case 3:
        return kStack + random() % kWords * 8;
      default:
        return (code_start + random() % code_size) & -unwinding::kInstructionAlignment;
    }
  };
  std::vector<uint64_t> words(kWords);
  std::ranges::generate(words, some_word);
  unwinding::Unwinder unwinder;
  unwinding::CallStack remembered;
  size_t frames = 0;
  for (int round = 0; round < 24; ++round) {
    const size_t changed = random() % 16;
    std::generate_n(words.begin(), changed, some_word);
    unwinding::Snapshot snapshot{
        .registers = unwinding::Registers::from_sp_and_pc(kStack + random() % 8 * 8, some_word()),
        .stack = {{kStack}, std::as_bytes(std::span(words))},
        .unchanged_from = {kStack + changed * 8}};
    for (const unsigned number : unwinding::kCalleeSaved) {
      if (round % 3 != 0) snapshot.registers.set(number, some_word());
    }
    if (unwinding::kHasLinkRegister && round % 2 != 0)
      snapshot.registers.set(unwinding::kLinkRegister, some_word());
    unwinding::CallStack fresh;
    unwinder.unwind(space, snapshot, options, remembered);
    unwinder.unwind(space, snapshot, options, fresh);
    if (fresh.frames.empty() || fresh.frames != remembered.frames ||
        fresh.truncation != remembered.truncation)
      std::abort();
    frames += fresh.frames.size();
  }
  return frames;
}

}  // namespace prof::test
