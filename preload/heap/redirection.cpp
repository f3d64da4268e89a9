#include "preload/heap/redirection.h"

#include <sys/mman.h>

#include "preload/heap/allocator.h"
#include "preload/process/rebinding.h"
#include "preload/process/text.h"

namespace prof::heap {
namespace {

// If an earlier module defines it, that one may pass the call on, and would get it back.
bool defines_it_first(const dl_phdr_info& allocator, Function function) {
  bool is_first = false;
  for_each_module([&](const dl_phdr_info& module) {
    if (is_own_module(module) || find_definition(DynamicSection(module), function) == nullptr) return false;
    is_first = module.dlpi_phdr == allocator.dlpi_phdr;
    return true;
  });
  return is_first;
}

int protection_at(const dl_phdr_info& module, uint64_t address) {
  for (const ElfW(Phdr) & segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    if (segment.p_type == PT_LOAD && address - module.dlpi_addr - segment.p_vaddr < segment.p_memsz)
      return PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
             (is_code(segment) ? PROT_EXEC : 0);
  }
  return PROT_READ;
}

// The loader goes on choosing among modules as it would have: for a lazy call, a later dlopen, or dlsym.
bool change_symbol(const dl_phdr_info& module, const ElfW(Sym) & symbol, uint64_t address) {
  const uint64_t start = round_down(address_of(&symbol), page_bytes());
  const uint64_t size = address_of(&symbol + 1) - start;
  const int protection = protection_at(module, address_of(&symbol));
  // Code in the same page stays executable, since a policy may forbid making it so again.
  if (sys(SYS_mprotect, start, size, protection | PROT_WRITE) < 0) return false;
  auto& changed = const_cast<ElfW(Sym)&>(symbol);
  changed.st_value = address - module.dlpi_addr;
  changed.st_info = ELF64_ST_INFO(ELF64_ST_BIND(symbol.st_info), STT_FUNC);
  sys(SYS_mprotect, start, size, protection);
  return true;
}

// Those that the loader has bound already. The C++ library defines the operators, and yet calls the
// allocator's.
bool rebind_imports(const dl_phdr_info& module, AddressRange allocator_code,
                    std::span<const Call, kFunctionCount> wrappers) {
  bool whole = true;
  const auto visit = [&](const DynamicSection::Import& import) {
    for (uint8_t index = kFirstRedirected; index < kFunctionCount && allocator_code.contains(*import.slot);
         ++index) {
      const auto function = static_cast<Function>(index);
      if (*import.slot == address_of(next_of(function)) && same_text(import.name, name_of(function)))
        whole = rebind(module, import, address_of(wrappers[function])) && whole;
    }
  };
  DynamicSection(module).for_each_import(visit, DynamicSection::Symbols::all);
  return whole;
}

}  // namespace

bool redirect_functions(const dl_phdr_info& allocator, std::span<const Call, kFunctionCount> wrappers) {
  const DynamicSection dynamic(allocator);
  for (uint8_t index = kFirstRedirected; index < kFunctionCount; ++index) {
    const auto function = static_cast<Function>(index);
    const ElfW(Sym)* symbol = find_definition(dynamic, function);
    if (symbol == nullptr || !defines_it_first(allocator, function)) continue;
    g_next[function].store(reinterpret_cast<Call>(dynamic.address(symbol)), std::memory_order_relaxed);
    if (!change_symbol(allocator, *symbol, address_of(wrappers[function]))) return false;
  }
  bool whole = true;
  for_each_module([&](const dl_phdr_info& module) {
    whole = rebind_imports(module, code_of(allocator), wrappers) && whole;
    return false;
  });
  return whole;
}

}  // namespace prof::heap
