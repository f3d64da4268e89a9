#include "collector/views/assembly/binary.h"

#include <fmt/format.h>

#include <algorithm>

#include "collector/base/error.h"
#include "collector/symbols/debug_files.h"
#include "preload/shared/cpu.h"

namespace prof::views {
namespace {

// Ten times V8's or GCC's largest function. A damaged symbol may claim any size.
constexpr uint64_t kLargestDecodedBytes = 4 << 20;

void check_machine(const std::string& path, uint16_t machine) {
  if (machine == EM_NONE || machine == shared::kElfMachine) return;
  const char* name = machine == EM_AARCH64 ? "AArch64" : machine == EM_X86_64 ? "x86-64" : "an unknown one";
  throw Error(fmt::format("{} is for another CPU, {}: run prof on a machine of that kind", path, name));
}

void check_has_file(const Module& module) {
  if (module.kind == ModuleKind::jit)
    throw Error("it is generated code, which was only in the program's memory");
  if (module.kind == ModuleKind::interpreted)
    throw Error("it is in a script, which has no machine code: --source shows its lines");
  if (module.path == "[vdso]") throw Error("it is in the vDSO, which the kernel maps from no file");
  if (!is_file(module)) throw Error("it is not the code of a file");
  if (module.has_file_offsets) throw Error("prof 0.1 did not learn the addresses of " + module.path);
  check_machine(module.path, module.machine);
  if (module.build_id.empty()) {
    throw Error(
        module.path +
        " has no build id, so nothing proves a file to be the one that ran: link with -Wl,--build-id");
  }
}

std::string why_not_the_build(const Module& module) {
  Descriptor present = open_regular_file(module.path);
  if (!present) return "has been moved or deleted, or cannot be read";
  const auto file = elf::ElfFile::open(std::move(present), elf::ElfFile::Access::read);
  if (!file || file->build_id().empty() || file->build_id() == module.build_id)
    return "is damaged or was replaced";
  return "has been rebuilt since the recording: its build id differs";
}

}  // namespace

size_t Binary::Code::index_of(uint64_t address) const {
  const auto next = std::ranges::upper_bound(instructions, address, {}, &elf::Instruction::address);
  return static_cast<size_t>(next - instructions.begin()) - 1;
}

Binary::Binary(const Module& module, const symbols::SymbolOptions& options) : path_(module.path) {
  check_has_file(module);
  std::vector<std::string> warnings;
  Descriptor found = symbols::DebugFileFinder(options, warnings).find_binary(module.path, module.build_id);
  if (found) file_ = elf::ElfFile::open(found.duplicate(), elf::ElfFile::Access::read);
  if (!file_) {
    throw Error(fmt::format("{} {}{}", module.path, why_not_the_build(module),
                            options.debug_directories.empty()
                                ? ". If a copy is left, --source-dir says where to look"
                                : ", and the source folders have no copy of the build that ran"));
  }
  check_machine(module.path, file_->header().e_machine);
  symbols_ =
      std::make_unique<symbols::ModuleSymbols>(std::move(found), module.path, module.build_id, options);
}

const Binary::Code* Binary::decode(const symbols::CodePart& part) {
  const elf::ElfRange range = part.range;
  const std::pair key(range.start.value, range.end.value);
  if (const auto known = codes_.find(key); known != codes_.end()) return &known->second;
  if (range.end.value <= range.start.value || range.size() > kLargestDecodedBytes) return nullptr;
  const std::string bytes = file_->read_bytes(range.start, range.size());
  if (bytes.size() != range.size()) return nullptr;
  return &(codes_[key] = {part, elf::disassemble(bytes, range.start.value)});
}

const Binary::Code& Binary::code_at(uint64_t address) {
  const auto next = codes_.upper_bound({address, UINT64_MAX});
  if (next != codes_.begin() && std::prev(next)->second.part.range.holds(address))
    return std::prev(next)->second;
  const auto part = symbols_->part_at({address});
  if (!part) throw Error(fmt::format("nothing in {} says where it starts and ends", path_));
  const Code* code = decode(*part);
  if (code == nullptr)
    throw Error(fmt::format("its code cannot be read from {}, which may be damaged", path_));
  return *code;
}

std::vector<const Binary::Code*> Binary::family_at(uint64_t address) {
  std::vector<const Code*> family;
  for (const symbols::CodePart& part : symbols_->family_at({address})) {
    if (const Code* code = decode(part)) family.push_back(code);
  }
  return family;
}

Binary::Destination Binary::destination_of(const elf::Instruction& instruction) {
  if (instruction.slot) return {symbols_->function_in_slot({*instruction.slot})};
  if (!instruction.target) return {};
  const ElfAddress target{*instruction.target};
  const Function function = symbols_->frames_at(target, symbols::SymbolDetail::symbols).front().function;
  if (!function.named) return {};
  const auto part = symbols_->part_at(target);
  const uint64_t offset = target.value - (part ? part->range.start.value : function.start);
  return {function.name, (part ? part->suffix : "") + (offset != 0 ? fmt::format("+{:#x}", offset) : "")};
}

}  // namespace prof::views
