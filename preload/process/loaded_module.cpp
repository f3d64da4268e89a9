#include "preload/process/loaded_module.h"

#include "preload/process/text.h"

namespace prof {

AddressRange pages_of(const dl_phdr_info& module, const ElfW(Phdr) & segment) {
  const uint64_t start = module.dlpi_addr + segment.p_vaddr;
  return {round_down(start, page_bytes()), round_up(start + segment.p_memsz, page_bytes())};
}

AddressRange code_of(const dl_phdr_info& module) {
  AddressRange code;
  for (int i = 0; i < module.dlpi_phnum; ++i) {
    if (!is_code(module.dlpi_phdr[i])) continue;
    const AddressRange pages = pages_of(module, module.dlpi_phdr[i]);
    code = {code.high == 0 ? pages.low : code.low, pages.high};
  }
  return code;
}

const ElfW(Phdr) * find_segment(const dl_phdr_info& module, uint32_t type) {
  for (int i = 0; i < module.dlpi_phnum; ++i) {
    if (module.dlpi_phdr[i].p_type == type) return &module.dlpi_phdr[i];
  }
  return nullptr;
}

DynamicSection::DynamicSection(const dl_phdr_info& module) : bias_(module.dlpi_addr) {
  const ElfW(Phdr)* segment = find_segment(module, PT_DYNAMIC);
  // The loader relocates the entries only where they can be written, which leaves out the vDSO.
  if (segment == nullptr || (segment->p_flags & PF_W) == 0) return;
  entries_ = to_pointer<const ElfW(Dyn)>(bias_ + segment->p_vaddr);
  symbols_ = to_pointer<const ElfW(Sym)>(value(DT_SYMTAB));
  names_ = to_pointer(value(DT_STRTAB));
  hash_table_ = to_pointer<const uint32_t>(value(DT_GNU_HASH));
}

const ElfW(Dyn) * DynamicSection::entry(int64_t tag) const {
  for (const ElfW(Dyn)* next = entries_; next != nullptr && next->d_tag != DT_NULL; ++next) {
    if (next->d_tag == tag) return next;
  }
  return nullptr;
}

const ElfW(Sym) * DynamicSection::find(const char* name) const {
  if (hash_table_ == nullptr || hash_table_[0] == 0) return nullptr;
  uint32_t hash = 5381;
  for (const char* next = name; *next != '\0'; ++next) hash = hash * 33 + static_cast<unsigned char>(*next);
  const uint32_t bucket_count = hash_table_[0];
  const uint32_t first_symbol = hash_table_[1];
  const uint32_t* buckets = hash_table_ + 4 + hash_table_[2] * (sizeof(ElfW(Addr)) / sizeof(uint32_t));
  const uint32_t* chain = buckets + bucket_count;
  for (uint32_t index = buckets[hash % bucket_count]; index != 0 && index >= first_symbol; ++index) {
    const uint32_t link = chain[index - first_symbol];
    const ElfW(Sym)& symbol = symbols_[index];
    if ((link | 1) == (hash | 1) && symbol.st_shndx != SHN_UNDEF &&
        ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && same_text(names_ + symbol.st_name, name)) {
      return &symbol;
    }
    if ((link & 1) != 0) break;
  }
  return nullptr;
}

bool DynamicSection::has_version(const ElfW(Sym) * symbol) const {
  const auto* versions = to_pointer<const ElfW(Half)>(value(DT_VERSYM));
  return versions != nullptr && versions[symbol - symbols_] > VER_NDX_GLOBAL;
}

uint64_t DynamicSection::address_of_function(const char* name) const {
  const ElfW(Sym)* symbol = find(name);
  return symbol != nullptr ? bias_ + symbol->st_value : 0;
}

}  // namespace prof
