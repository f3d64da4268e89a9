// Reads a module that the loader has mapped. Unlike dlsym, nothing here allocates or changes dlerror's state.
#pragma once

#include <link.h>
#include <sys/auxv.h>

#include <cstdint>

#include "preload/handler/state.h"
#include "preload/handler/system_call.h"
#include "preload/process/next.h"

namespace prof {

using ModuleIterator = decltype(&dl_iterate_phdr);

// Calls `visit` with each module of our namespace until it returns true. glibc holds the loader's lock
// meanwhile. musl does not, but it unloads nothing.
template <class Visit>
void for_each_module(Visit visit, ModuleIterator iterate = dl_iterate_phdr) {
  iterate([](dl_phdr_info* info, size_t, void* data) { return (*static_cast<Visit*>(data))(*info) ? 1 : 0; },
          &visit);
}

inline uint64_t auxiliary_value(uint64_t type) { return PROF_NEXT(getauxval)(type); }
inline uint64_t page_bytes() { return auxiliary_value(AT_PAGESZ); }

bool is_own_module(const dl_phdr_info& module);

inline bool is_code(const ElfW(Phdr) & segment) {
  return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0;
}

AddressRange pages_of(const dl_phdr_info& module, const ElfW(Phdr) & segment);
AddressRange code_of(const dl_phdr_info& module);
const ElfW(Phdr) * find_segment(const dl_phdr_info& module, uint32_t type);

// Adds the module's code, if it is a part of libc.
void add_libc_code(const dl_phdr_info& module, LibcCode& code);

constexpr uint32_t gnu_hash(const char* name) {
  uint32_t hash = 5381;
  for (; *name != '\0'; ++name) hash = hash * 33 + static_cast<unsigned char>(*name);
  return hash;
}

class DynamicSection {
 public:
  struct Import {
    const char* name;
    uint64_t* slot;
    bool may_be_lazy;
  };

  explicit DynamicSection(const dl_phdr_info& module);
  explicit DynamicSection(const link_map& library);

  bool has_tag(int64_t tag) const { return entry(tag) != nullptr; }
  const char* soname() const { return has_tag(DT_SONAME) ? names_ + value(DT_SONAME) : ""; }

  bool needs(const char* soname) const;

  // A function or variable that the module defines, or null. dlsym sees only a symbol's default version.
  enum class Versions : bool { default_only, any };
  const ElfW(Sym) * find(const char* name, uint32_t hash, Versions versions = Versions::default_only) const;
  const ElfW(Sym) * find(const char* name) const { return find(name, gnu_hash(name)); }
  // Null for no symbol.
  void* address(const ElfW(Sym) * symbol) const;

  // Calls `visit` with each word in which the loader puts the address of another module's symbol. It may do
  // so also for a symbol that the module defines itself.
  enum class Symbols : bool { undefined, all };
  template <class Visit>
  void for_each_import(Visit visit, Symbols which = Symbols::undefined) const {
    visit_imports(DT_JMPREL, 0, value(DT_PLTRELSZ), which, visit);
    visit_imports(DT_RELA, value(DT_RELACOUNT), value(DT_RELASZ), which, visit);
  }

 private:
  const ElfW(Dyn) * entry(int64_t tag) const;
  uint64_t value(int64_t tag) const { return has_tag(tag) ? entry(tag)->d_un.d_val : 0; }

  template <class Entry>
  const Entry* table(int64_t tag) const {
    const uint64_t address = value(tag);
    // glibc's loader relocates these entries, and musl's does not.
    return to_pointer<const Entry>(address == 0 || address - bias_ < end_ ? address : bias_ + address);
  }

  void find_tables();
  bool defines(uint32_t index, const char* name, Versions versions) const;
  const ElfW(Sym) * find_by_old_hash(const char* name, Versions versions) const;

  template <class Visit>
  void visit_imports(int64_t tag, uint64_t first, uint64_t bytes, Symbols which, Visit& visit) const {
    const auto* relocations = table<ElfW(Rela)>(tag);
    for (uint64_t i = first; symbols_ != nullptr && i < bytes / sizeof *relocations; ++i) {
      const ElfW(Sym)& symbol = symbols_[ELF64_R_SYM(relocations[i].r_info)];
      const uint64_t slot = bias_ + relocations[i].r_offset;
      if ((symbol.st_shndx == SHN_UNDEF || which == Symbols::all) && symbol.st_name != 0 &&
          slot % sizeof slot == 0)
        visit(Import{names_ + symbol.st_name, to_pointer<uint64_t>(slot), tag == DT_JMPREL});
    }
  }

  uint64_t bias_;
  uint64_t end_ = 0;  // of the last segment, without the bias
  const ElfW(Dyn) * entries_ = nullptr;
  const ElfW(Sym) * symbols_ = nullptr;
  const char* names_ = nullptr;
  const uint32_t* hash_table_ = nullptr;
  const uint32_t* old_hash_table_ = nullptr;
  const ElfW(Half) * versions_ = nullptr;
};

bool is_libc(const DynamicSection& module);

}  // namespace prof
