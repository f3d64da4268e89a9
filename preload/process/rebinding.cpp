#include "preload/process/rebinding.h"

#include <sys/mman.h>

#include "preload/process/log.h"

namespace prof {
namespace {

constinit dl_phdr_info g_own_module{};
uint32_t g_first_module_count;

int count_other_definitions(const char* name) {
  int definitions = 0;
  for_each_module([&](const dl_phdr_info& module) {
    const DynamicSection dynamic(module);
    // Before glibc 2.32 the loader exports the malloc that it starts with.
    if (!is_own_module(module) && dynamic.find(name) != nullptr && dynamic.find("_rtld_global") == nullptr)
      ++definitions;
    return false;
  });
  return definitions;
}

// The module may have asked for the first version, which our wrappers do not stand for.
bool has_changed_behaviour(const char* name) {
  return same_text(name, "timer_create") || after_prefix(name, "posix_spawn") != nullptr;
}

void rebind_module(const dl_phdr_info& module) {
  const DynamicSection ours(g_own_module);
  const AddressRange own_code = code_of(module);
  DynamicSection(module).for_each_import([&](const DynamicSection::Import& import) {
    if (!may_lead_to_libc(import, own_code, g_process.libc_code)) return;
    const ElfW(Sym)* wrapper = ours.find(import.name, gnu_hash(import.name), DynamicSection::Versions::any);
    // If a third library defines it, the module may mean to reach that one, or to avoid it.
    if (wrapper != nullptr && !has_changed_behaviour(import.name) &&
        count_other_definitions(import.name) == 1)
      rebind(module, import, g_own_module.dlpi_addr + wrapper->st_value);
  });
}

// A module asks whether libpthread is loaded by a weak reference, which must not find our wrapper alone.
void unbind_thread_wrappers(const dl_phdr_info& module) {
  const AddressRange our_code = code_of(g_own_module);
  DynamicSection(module).for_each_import([&](const DynamicSection::Import& import) {
    if (our_code.contains(*import.slot) && after_prefix(import.name, "pthread_") != nullptr)
      rebind(module, import, 0);
  });
}

}  // namespace

void note_first_modules() {
  for_each_module([](const dl_phdr_info& module) {
    ++g_first_module_count;
    if (is_own_module(module)) g_own_module = module;
    return false;
  });
}

uint32_t first_module_count() { return g_first_module_count; }

void rebind_to_wrappers(const void* code) {
  if (!is_active()) return;
  const bool has_threads = PROF_HAS_NEXT(pthread_create);
  uint32_t index = 0;
  for_each_module([&](const dl_phdr_info& module) {
    const bool is_new = index++ >= g_first_module_count;
    if ((!is_new && has_threads) || !code_of(module).contains(address_of(code))) return false;
    if (is_new) rebind_module(module);
    if (!has_threads) unbind_thread_wrappers(module);
    return true;
  });
}

void rebind_in_program(const char* name, uint64_t wrapper) {
  for_each_module([&](const dl_phdr_info& program) {
    DynamicSection(program).for_each_import([&](const DynamicSection::Import& import) {
      if (same_text(import.name, name) && g_process.libc_code.contains(*import.slot))
        rebind(program, import, wrapper);
    });
    return true;
  });
}

bool may_lead_to_libc(const DynamicSection::Import& import, AddressRange own_code,
                      const LibcCode& libc_code) {
  return libc_code.contains(*import.slot) || (import.may_be_lazy && own_code.contains(*import.slot));
}

bool rebind(const dl_phdr_info& module, const DynamicSection::Import& import, uint64_t wrapper) {
  const uint64_t slot = address_of(import.slot);
  bool writable = false;
  for (int i = 0; i < module.dlpi_phnum; ++i) {
    const auto& segment = module.dlpi_phdr[i];
    if (segment.p_type == PT_LOAD && slot - module.dlpi_addr - segment.p_vaddr < segment.p_memsz)
      writable = (segment.p_flags & (PF_W | PF_X)) == PF_W;
  }
  // The loader has made the whole pages of this segment read-only.
  const ElfW(Phdr)* relro = find_segment(module, PT_GNU_RELRO);
  const uint64_t page = round_down(slot, page_bytes());
  const bool sealed = relro != nullptr && page >= pages_of(module, *relro).low &&
                      page + page_bytes() <= module.dlpi_addr + relro->p_vaddr + relro->p_memsz;
  if (!writable || (sealed && sys(SYS_mprotect, page, page_bytes(), PROT_READ | PROT_WRITE) < 0))
    return false;
  debug("rebinds ", import.name, " in ", module.dlpi_name);
  __atomic_store_n(import.slot, wrapper,
                   __ATOMIC_RELEASE);  // a thread of the module may be calling through it
  if (sealed) sys(SYS_mprotect, page, page_bytes(), PROT_READ);
  return true;
}

}  // namespace prof
