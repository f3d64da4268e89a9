#include <elfutils/libdwfl.h>

#include <algorithm>
#include <set>

#include "collector/unwinding/check/reference_walker.h"

namespace prof::unwinding {
namespace {

class LibdwflWalker : public ReferenceWalker {
 public:
  explicit LibdwflWalker(AddressSpace space)
      : space_(std::move(space)), dwfl_(dwfl_begin(&kFiles), &dwfl_end) {}

  bool attach() {
    if (!dwfl_) return false;
    std::set<std::pair<const UnwindModule*, uint64_t>> reported;
    for (const CodeMapping& mapping : space_.mappings()) {
      if (mapping.module && reported.emplace(mapping.module.get(), mapping.bias).second) report(mapping);
    }
    return dwfl_report_end(dwfl_.get(), nullptr, nullptr) == 0 &&
           dwfl_attach_state(dwfl_.get(), nullptr, kThread, &kThreads, this);
  }

  std::vector<uint64_t> walk(const Snapshot& snapshot, size_t max_frames) override {
    snapshot_ = &snapshot;
    max_frames_ = max_frames;
    frames_.clear();
    dwfl_getthread_frames(dwfl_.get(), kThread, &on_frame, this);
    return frames_;
  }

 private:
  static constexpr pid_t kThread = 1;  // only a name: no process is touched

  void report(const CodeMapping& mapping) {
    const elf::ElfFile& file = mapping.module->elf();
    const Elf64_Phdr& first = *file.segment_of_type(PT_LOAD);
    uint64_t end = 0;
    for (const Elf64_Phdr& segment : file.segments()) {
      if (segment.p_type == PT_LOAD) end = std::max(end, segment.p_vaddr + segment.p_memsz);
    }
    const uint64_t start = first.p_vaddr & (0 - first.p_align);
    if (Dwfl_Module* module = dwfl_report_module(dwfl_.get(), "", mapping.bias + start, mapping.bias + end)) {
      void** user_data = nullptr;
      dwfl_module_info(module, &user_data, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
      *user_data = mapping.module.get();
    }
  }

  // Left to itself libdwfl would map the file, and ask debuginfod servers for more.
  static int find_elf(Dwfl_Module*, void** user_data, const char*, Dwarf_Addr, char**, Elf** elf) {
    *elf = elf_begin(static_cast<const UnwindModule*>(*user_data)->file().get(), ELF_C_READ, nullptr);
    return -1;
  }

  static int find_no_debug_file(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*,
                                GElf_Word, char**) {
    return -1;
  }

  static pid_t next_thread(Dwfl*, void* self, void** thread) {
    return std::exchange(*thread, self) == nullptr ? kThread : 0;
  }

  static bool read_memory(Dwfl*, Dwarf_Addr address, Dwarf_Word* word, void* argument) {
    const auto& self = *static_cast<LibdwflWalker*>(argument);
    if (!self.snapshot_->read(address, *word)) return false;
    *word = unsigned_if_code(self.space_, *word);
    return true;
  }

  static bool set_registers(Dwfl_Thread* thread, void* argument) {
    const auto& self = *static_cast<LibdwflWalker*>(argument);
    const Registers& registers = self.snapshot_->registers;
    for (int number = 0; number < kRegisterCount; ++number) {
      const uint64_t value = unsigned_if_code(self.space_, registers.values[number]);
      if (registers.has(number)) dwfl_thread_state_registers(thread, number, 1, &value);
    }
    dwfl_thread_state_register_pc(thread, registers.pc());
    return true;
  }

  static int on_frame(Dwfl_Frame* frame, void* argument) {
    auto& self = *static_cast<LibdwflWalker*>(argument);
    Dwarf_Addr pc = 0;
    if (!dwfl_frame_pc(frame, &pc, nullptr)) return DWARF_CB_ABORT;
    self.frames_.push_back(pc);
    return self.frames_.size() < self.max_frames_ ? DWARF_CB_OK : DWARF_CB_ABORT;
  }

  static constexpr Dwfl_Callbacks kFiles{.find_elf = &find_elf, .find_debuginfo = &find_no_debug_file};
  static constexpr Dwfl_Thread_Callbacks kThreads{
      .next_thread = &next_thread, .memory_read = &read_memory, .set_initial_registers = &set_registers};

  AddressSpace space_;  // keeps the descriptors open
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> dwfl_;
  const Snapshot* snapshot_ = nullptr;
  size_t max_frames_ = 0;
  std::vector<uint64_t> frames_;
};

}  // namespace

std::unique_ptr<ReferenceWalker> make_libdwfl_walker(const AddressSpace& space) {
  auto walker = std::make_unique<LibdwflWalker>(space);
  return walker->attach() ? std::move(walker) : nullptr;
}

}  // namespace prof::unwinding
