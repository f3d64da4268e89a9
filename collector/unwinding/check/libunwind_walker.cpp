#include <dlfcn.h>
#include <libunwind.h>

#include "collector/elf/code_view.h"
#include "collector/unwinding/check/reference_walker.h"

namespace prof::unwinding {
namespace {

// Its header's macros put the CPU's name into that of each function.
#define PROF_QUOTE(text) #text
#define PROF_NAME_OF(macro) PROF_QUOTE(macro)
#define PROF_FIND(function) find<decltype(function)>(PROF_NAME_OF(function))

// libunwind is loaded privately and not linked, or its _Unwind_* functions would displace libgcc's and
// handle our own exceptions.
struct Libunwind {
  template <class Function>
  Function* find(const char* name) {
    void* symbol = library != nullptr ? dlsym(library, name) : nullptr;
    complete &= symbol != nullptr;
    return reinterpret_cast<Function*>(symbol);
  }

  using SearchTable = int(unw_addr_space_t, unw_word_t, unw_dyn_info_t*, unw_proc_info_t*, int, void*);

  void* library = dlopen("libunwind-" PROF_NAME_OF(UNW_TARGET) ".so.8", RTLD_NOW | RTLD_LOCAL);
  bool complete = true;
  decltype(&unw_create_addr_space) create = PROF_FIND(unw_create_addr_space);
  decltype(&unw_destroy_addr_space) destroy = PROF_FIND(unw_destroy_addr_space);
  decltype(&unw_set_caching_policy) set_caching = PROF_FIND(unw_set_caching_policy);
  decltype(&unw_init_remote) start = PROF_FIND(unw_init_remote);
  decltype(&unw_step) step = PROF_FIND(unw_step);
  decltype(&unw_get_reg) get_register = PROF_FIND(unw_get_reg);
  SearchTable* search_table = find<SearchTable>(PROF_NAME_OF(UNW_OBJ(dwarf_search_unwind_table)));
};

const Libunwind& libunwind() {
  static const Libunwind loaded;
  return loaded;
}

class LibunwindWalker : public ReferenceWalker {
 public:
  explicit LibunwindWalker(AddressSpace space)
      : space_(std::move(space)), handle_(nullptr, libunwind().destroy) {
    unw_accessors_t accessors{
        .find_proc_info = &find_procedure,
        .put_unwind_info = [](unw_addr_space_t, unw_proc_info_t*, void*) {},
        .get_dyn_info_list_addr = [](unw_addr_space_t, unw_word_t*, void*) { return -UNW_ENOINFO; },
        .access_mem = &read_memory,
        .access_reg = &read_register};
    handle_.reset(libunwind().create(&accessors, 0));
    if (handle_) libunwind().set_caching(handle_.get(), UNW_CACHE_GLOBAL);
  }

  std::vector<uint64_t> walk(const Snapshot& snapshot, size_t max_frames) override {
    snapshot_ = &snapshot;
    std::vector<uint64_t> frames;
    unw_cursor_t cursor;
    if (!handle_ || libunwind().start(&cursor, handle_.get(), this) != 0) return frames;
    unw_word_t pc = 0;
    while (libunwind().get_register(&cursor, UNW_REG_IP, &pc) == 0 && pc != 0) {
      frames.push_back(pc);
      if (frames.size() == max_frames || libunwind().step(&cursor) <= 0) break;
    }
    return frames;
  }

 private:
  static int find_procedure(unw_addr_space_t handle, unw_word_t pc, unw_proc_info_t* procedure,
                            int need_rules, void* self) {
    const CodeMapping* mapping = static_cast<LibunwindWalker*>(self)->space_.find(RuntimeAddress{pc});
    if (mapping == nullptr || !mapping->module) return -UNW_ENOINFO;
    const elf::ElfFile& file = mapping->module->elf();
    const Elf64_Phdr* table = file.segment_of_type(PT_GNU_EH_FRAME);
    std::array<uint32_t, 3> header{};  // encodings, where .eh_frame is, and the count of 8-byte entries
    if (table == nullptr || !file.read_value(ElfAddress{table->p_vaddr}, header)) return -UNW_ENOINFO;
    unw_dyn_info_t info{.start_ip = mapping->start.value,
                        .end_ip = mapping->end.value,
                        .format = UNW_INFO_FORMAT_REMOTE_TABLE};
    info.u.rti = {.segbase = mapping->bias + table->p_vaddr,
                  .table_len = header[2],
                  .table_data = mapping->bias + table->p_vaddr + sizeof header};
    return libunwind().search_table(handle, pc, &info, procedure, need_rules, self);
  }

  static int read_register(unw_addr_space_t, unw_regnum_t number, unw_word_t* value, int write,
                           void* argument) {
    const auto& self = *static_cast<LibunwindWalker*>(argument);
    const Registers& registers = self.snapshot_->registers;
    if (write != 0 || !registers.has(number)) return -UNW_EBADREG;
    *value = unsigned_if_code(self.space_, registers.values[number]);
    return 0;
  }

  static int read_memory(unw_addr_space_t, unw_word_t address, unw_word_t* word, int write, void* argument) {
    auto& self = *static_cast<LibunwindWalker*>(argument);
    if (write != 0) return -UNW_EINVAL;
    if (self.snapshot_->read(address, *word)) {
      *word = unsigned_if_code(self.space_, *word);
      return 0;
    }
    const std::span<const uint8_t> bytes = self.files_.at(address, sizeof *word);
    *word = 0;  // a segment may end within the word
    std::ranges::copy(bytes, reinterpret_cast<uint8_t*>(word));
    return bytes.empty() ? -UNW_EINVAL : 0;
  }

  size_t read_files(uint64_t address, std::span<std::byte> out) const {
    for (const CodeMapping& mapping : space_.mappings()) {
      if (!mapping.module) continue;
      if (const size_t count = mapping.module->elf().read(ElfAddress{address - mapping.bias}, out))
        return count;
    }
    return 0;
  }

  AddressSpace space_;
  std::unique_ptr<unw_addr_space, decltype(&unw_destroy_addr_space)> handle_;
  const Snapshot* snapshot_ = nullptr;
  elf::CodeView files_{
      [this](uint64_t address, std::span<std::byte> out) { return read_files(address, out); }};
};

}  // namespace

std::unique_ptr<ReferenceWalker> make_libunwind_walker(const AddressSpace& space) {
  return libunwind().complete ? std::make_unique<LibunwindWalker>(space) : nullptr;
}

}  // namespace prof::unwinding
