#include "preload/process/loaded_module.h"

#include "preload/process/text.h"

extern "C" __attribute__((visibility("hidden"))) const char __ehdr_start[];  // NOLINT: the linker's name

namespace prof {

bool is_own_module(const dl_phdr_info& module) { return module.dlpi_addr == address_of(__ehdr_start); }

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

bool is_libc(const DynamicSection& module) {
  return module.find("__libc_start_main") != nullptr && module.find("stdin") != nullptr;
}

void add_libc_code(const dl_phdr_info& module, LibcCode& code) {
  const DynamicSection dynamic(module);
  if (is_libc(dynamic)) code.libc = code_of(module);
  if (same_text(dynamic.soname(), "libpthread.so.0")) code.libpthread = code_of(module);
}

DynamicSection::DynamicSection(const dl_phdr_info& module) : bias_(module.dlpi_addr) {
  const ElfW(Phdr)* segment = find_segment(module, PT_DYNAMIC);
  // That leaves out the vDSO, whose pages would cost a fault.
  if (segment == nullptr || (segment->p_flags & PF_W) == 0) return;
  for (int i = 0; i < module.dlpi_phnum; ++i) {
    if (module.dlpi_phdr[i].p_type == PT_LOAD)
      end_ = module.dlpi_phdr[i].p_vaddr + module.dlpi_phdr[i].p_memsz;
  }
  entries_ = to_pointer<const ElfW(Dyn)>(bias_ + segment->p_vaddr);
  find_tables();
}

DynamicSection::DynamicSection(const link_map& library)
    : bias_(library.l_addr), end_(0 - bias_), entries_(library.l_ld) {
  find_tables();
}

void DynamicSection::find_tables() {
  symbols_ = table<ElfW(Sym)>(DT_SYMTAB);
  names_ = table<char>(DT_STRTAB);
  versions_ = table<ElfW(Half)>(DT_VERSYM);
  hash_table_ = table<uint32_t>(DT_GNU_HASH);
  if (hash_table_ == nullptr) old_hash_table_ = table<uint32_t>(DT_HASH);
}

const ElfW(Dyn) * DynamicSection::entry(int64_t tag) const {
  for (const ElfW(Dyn)* next = entries_; next != nullptr && next->d_tag != DT_NULL; ++next) {
    if (next->d_tag == tag) return next;
  }
  return nullptr;
}

bool DynamicSection::needs(const char* soname) const {
  for (const ElfW(Dyn)* next = entries_; next != nullptr && next->d_tag != DT_NULL; ++next) {
    if (next->d_tag == DT_NEEDED && same_text(names_ + next->d_un.d_val, soname)) return true;
  }
  return false;
}

bool DynamicSection::defines(uint32_t index, const char* name, Versions versions) const {
  constexpr ElfW(Half) kNotDefault = 0x8000;
  const ElfW(Sym)& symbol = symbols_[index];
  const int type = ELF64_ST_TYPE(symbol.st_info);
  return symbol.st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_OBJECT || type == STT_GNU_IFUNC) &&
         (versions == Versions::any || versions_ == nullptr || (versions_[index] & kNotDefault) == 0) &&
         same_text(names_ + symbol.st_name, name);
}

const ElfW(Sym) * DynamicSection::find(const char* name, uint32_t hash, Versions versions) const {
  if (hash_table_ == nullptr) return find_by_old_hash(name, versions);
  const uint32_t bucket_count = hash_table_[0];
  const uint32_t first_symbol = hash_table_[1];
  const uint32_t filter_words = hash_table_[2];
  const auto* filter = reinterpret_cast<const uint64_t*>(hash_table_ + 4);
  const uint64_t bits = uint64_t{1} << hash % 64 | uint64_t{1} << (hash >> hash_table_[3] % 32) % 64;
  if (bucket_count == 0 || (filter[hash / 64 & (filter_words - 1)] & bits) != bits) return nullptr;
  const auto* buckets = reinterpret_cast<const uint32_t*>(filter + filter_words);
  const uint32_t* chain = buckets + bucket_count;
  for (uint32_t index = buckets[hash % bucket_count]; index != 0 && index >= first_symbol; ++index) {
    const uint32_t link = chain[index - first_symbol];
    if ((link | 1) == (hash | 1) && defines(index, name, versions)) return symbols_ + index;
    if ((link & 1) != 0) break;
  }
  return nullptr;
}

void* DynamicSection::address(const ElfW(Sym) * symbol) const {
  if (symbol == nullptr) return nullptr;
  void* const place = to_pointer(bias_ + symbol->st_value);
  // The resolver of an indirect function is told of no optional instructions.
  return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? reinterpret_cast<void* (*)(uint64_t)>(place)(0)
                                                         : place;
}

const ElfW(Sym) * DynamicSection::find_by_old_hash(const char* name, Versions versions) const {
  if (old_hash_table_ == nullptr || old_hash_table_[0] == 0) return nullptr;
  uint32_t hash = 0;
  for (const char* next = name; *next != '\0'; ++next) {
    hash = hash * 16 + static_cast<unsigned char>(*next);
    hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
  }
  const uint32_t* buckets = old_hash_table_ + 2;
  const uint32_t* chain = buckets + old_hash_table_[0];
  for (uint32_t index = buckets[hash % old_hash_table_[0]]; index != 0; index = chain[index]) {
    if (defines(index, name, versions)) return symbols_ + index;
  }
  return nullptr;
}

}  // namespace prof
