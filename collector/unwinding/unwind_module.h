#pragma once

#include <memory>

#include "collector/elf/elf_file.h"
#include "collector/unwinding/rule_table.h"

namespace prof {

// What the unwinder knows of one ELF file. All processes that map the file can share it, on one thread.
// It keeps one descriptor, reads only what it needs when it needs it, and never opens another file.
class UnwindModule {
 public:
  // Reads only the headers. Null unless `file` is an ELF program or library for this architecture.
  static std::shared_ptr<UnwindModule> open(Descriptor file) {
    auto elf = ElfFile::open(std::move(file), ElfFile::Access::read);
    if (!elf || elf->header().e_machine != kElfMachine || elf->segment_of_type(PT_LOAD) == nullptr)
      return nullptr;
    return std::make_shared<UnwindModule>(std::move(elf));
  }

  explicit UnwindModule(std::unique_ptr<ElfFile> elf) : elf_(std::move(elf)), rules_(*elf_) {}

  const ElfFile& elf() const { return *elf_; }
  const std::string& build_id() const { return elf_->build_id(); }
  const Descriptor& file() const { return elf_->descriptor(); }
  RuleTable& rules() { return rules_; }

 private:
  std::unique_ptr<ElfFile> elf_;
  RuleTable rules_;
};

}  // namespace prof
