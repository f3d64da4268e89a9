#include "collector/unwinding/musl_roots.h"

#include "collector/elf/byte_cursor.h"
#include "collector/unwinding/cpu.h"
#include "collector/unwinding/instruction.h"

namespace prof::unwinding {
namespace {

bool is_exit_of_musl(const elf::ElfFile& file, uint64_t function) {
  constexpr uint64_t kLargestTable = 128 << 10;  // three times musl's
  const elf::ElfSection* table = file.section(".dynsym");
  const elf::ElfSection* strings = file.linked_section(table);
  if (strings == nullptr || table->header.sh_size > kLargestTable) return false;
  const std::string symbols = file.read_bytes(FileOffset{table->header.sh_offset}, table->header.sh_size);
  const std::string names = file.read_bytes(FileOffset{strings->header.sh_offset}, strings->header.sh_size);
  bool is_musl = false;
  bool exits = false;
  for (elf::ByteCursor cursor(symbols); cursor.rest().size() >= sizeof(Elf64_Sym);) {
    const auto symbol = cursor.read<Elf64_Sym>();
    if (symbol.st_shndx == SHN_UNDEF || symbol.st_name >= names.size()) continue;
    const std::string_view name = names.c_str() + symbol.st_name;
    if (name == "__dls3") is_musl = true;  // a stage of its loader
    if (symbol.st_value == function && (name == "exit" || name == "pthread_exit")) exits = true;
  }
  return is_musl && exits;
}

// Whether the code is `exit(routine(...))`, and the routine returns to this address.
bool exits_with_result(const elf::ElfFile& file, elf::CodeView& code, uint64_t address) {
  const std::optional<CallSite> routine = call_before(code, address);
  const std::optional<Instruction> argument = decode_instruction(code, address);
  if (!routine || routine->target || !argument) return false;
  if (argument->opcode != Opcode::call) address += argument->length;
  const std::optional<Instruction> call = decode_instruction(code, address);
  if (!call || call->opcode != Opcode::call) return false;
  const std::optional<uint64_t> target =
      call_before(code, address + call->length).value_or(CallSite{}).target;
  return target && is_exit_of_musl(file, *target);
}

}  // namespace

bool is_musl_root(const elf::ElfFile& file, elf::CodeView& code, uint64_t return_address) {
  if (file.header().e_entry == 0 || file.segment_of_type(PT_INTERP) != nullptr) return false;
  // Constructors run under a call just before that of main.
  constexpr int kMostInstructions = 8;
  uint64_t address = return_address;
  for (int i = 0; i < kMostInstructions; ++i) {
    if (exits_with_result(file, code, address)) return true;
    const std::optional<Instruction> next = decode_instruction(code, address);
    if (!next || next->opcode == Opcode::ret || next->opcode == Opcode::jump ||
        (next->opcode != Opcode::call && next->changes_stack_pointer()))
      break;
    address += next->length;
  }
  return false;
}

}  // namespace prof::unwinding
