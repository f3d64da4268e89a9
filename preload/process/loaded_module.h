// Reads a module that the loader has mapped. Unlike dlsym, nothing here allocates or changes dlerror's state.
#pragma once

#include <link.h>
#include <sys/auxv.h>

#include <cstdint>

#include "preload/handler/state.h"
#include "preload/handler/system_call.h"

namespace prof {

// Calls `visit` with each module of our namespace until it returns true, under the loader's lock.
template <class Visit>
void for_each_module(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* data) { return (*static_cast<Visit*>(data))(*info) ? 1 : 0; },
      &visit);
}

inline uint64_t page_bytes() { return getauxval(AT_PAGESZ); }

inline bool is_code(const ElfW(Phdr) & segment) {
  return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0;
}

AddressRange pages_of(const dl_phdr_info& module, const ElfW(Phdr) & segment);
AddressRange code_of(const dl_phdr_info& module);
const ElfW(Phdr) * find_segment(const dl_phdr_info& module, uint32_t type);

class DynamicSection {
 public:
  struct Import {
    const char* name;
    uint64_t* slot;
    bool may_be_lazy;
  };

  explicit DynamicSection(const dl_phdr_info& module);

  bool has_tag(int64_t tag) const { return entry(tag) != nullptr; }
  bool is_libc() const { return find("gnu_get_libc_version") != nullptr; }

  // A function that the module defines, or null.
  const ElfW(Sym) * find(const char* name) const;
  bool has_version(const ElfW(Sym) * symbol) const;
  uint64_t address_of_function(const char* name) const;  // 0 if there is none

  // Calls `visit` with each word in which the loader puts the address of another module's symbol.
  template <class Visit>
  void for_each_import(Visit visit) const {
    visit_imports(DT_JMPREL, 0, value(DT_PLTRELSZ), visit);
    visit_imports(DT_RELA, value(DT_RELACOUNT), value(DT_RELASZ), visit);
  }

 private:
  const ElfW(Dyn) * entry(int64_t tag) const;
  uint64_t value(int64_t tag) const { return has_tag(tag) ? entry(tag)->d_un.d_val : 0; }

  template <class Visit>
  void visit_imports(int64_t table, uint64_t first, uint64_t bytes, Visit& visit) const {
    const auto* relocations = to_pointer<const ElfW(Rela)>(value(table));
    for (uint64_t i = first; symbols_ != nullptr && i < bytes / sizeof *relocations; ++i) {
      const ElfW(Sym)& symbol = symbols_[ELF64_R_SYM(relocations[i].r_info)];
      const uint64_t slot = bias_ + relocations[i].r_offset;
      if (symbol.st_shndx == SHN_UNDEF && symbol.st_name != 0 && slot % sizeof slot == 0)
        visit(Import{names_ + symbol.st_name, to_pointer<uint64_t>(slot), table == DT_JMPREL});
    }
  }

  uint64_t bias_;
  const ElfW(Dyn) * entries_ = nullptr;
  const ElfW(Sym) * symbols_ = nullptr;
  const char* names_ = nullptr;
  const uint32_t* hash_table_ = nullptr;
};

}  // namespace prof
