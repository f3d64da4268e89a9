#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "collector/elf/call_frames.h"
#include "collector/elf/go_table.h"
#include "collector/unwinding/dwarf_expression.h"
#include "collector/unwinding/frame_rule.h"
#include "collector/unwinding/frame_size.h"
#include "collector/unwinding/symbolic_machine.h"

namespace prof::unwinding {

// The unwind rules of one ELF file, each worked out when its address is first met. All processes that map the
// file can share it, and all threads: each method holds a lock. It keeps one descriptor, and never opens
// another file.
class UnwindModule {
 public:
  // Reads only the headers. Null unless `file` is an ELF program or library for this architecture.
  static std::shared_ptr<UnwindModule> open(Descriptor file);
  explicit UnwindModule(std::unique_ptr<elf::ElfFile> file);

  // libelf is not thread-safe, so a walk may only ask this for headers and call its read().
  const elf::ElfFile& elf() const { return *file_; }
  uint64_t serial() const { return serial_; }  // never 0, and never another module's
  const std::string& build_id() const { return file_->build_id(); }
  const Descriptor& file() const { return file_->descriptor(); }

  // `pc` is the next instruction to run in the frame: a return address unless it was interrupted.
  FrameRule rule_at(ElfAddress pc, bool interrupted);
  // Where that rule is of kind `expressions`.
  ExpressionRule expressions_at(ElfAddress pc, bool interrupted);

  // What the file's call frame information says, whether or not rule_at() believes it. Not cached.
  FrameRule cfi_rule_at(ElfAddress address);

  // What the instructions say, whatever the call frame information does.
  FrameRule analysed_rule_at(ElfAddress pc, bool interrupted);
  // What the register will hold when the function returns.
  SymbolicValue register_at_return(ElfAddress pc, bool interrupted, unsigned number);
  FunctionExits exits_of(elf::ElfRange function);

  // Whether a whole stack has shown the call before the return address to go to generated code.
  bool enters_generated_code(ElfAddress return_address) const;
  void note_entrance(ElfAddress return_address);

  // The first search for each symbol reads the exports whole, and the symbol table unless it is too large.
  static constexpr uint64_t kMaxSymbolTableBytes = 64 << 20;
  std::optional<elf::ElfRange> find_symbol(const std::string& symbol,
                                           uint64_t most_table_bytes = kMaxSymbolTableBytes);

  std::optional<elf::ElfRange> function_at(ElfAddress address);
  // Whether the address lies in an unwind entry that describes a frame from its first instruction on, as one
  // does that covers all the routines of an interpreter in assembly.
  bool has_shared_entry(ElfAddress address);

  // The frame pointer less the stack pointer at `pc`, if that is the same on every path through the function.
  std::optional<int64_t> frame_pointer_distance(ElfAddress pc, bool interrupted);

 private:
  struct Slot {
    uint64_t key = 0;  // 0 when free
    FrameRule rule;
  };

  static uint64_t key_of(ElfAddress pc, bool interrupted) { return pc.value << 2 | (interrupted ? 3 : 1); }

  Slot& slot_for(uint64_t key) {
    size_t index = (key * 0x9e3779b97f4a7c15) >> shift_;
    while (slots_[index].key != key && slots_[index].key != 0) index = (index + 1) & (slots_.size() - 1);
    return slots_[index];
  }

  FrameRule remember(uint64_t key, FrameRule rule);
  void make_room();
  const std::optional<elf::GoTable>& go_table();
  FrameRule work_out(ElfAddress pc, bool interrupted);

  std::unique_ptr<elf::ElfFile> file_;
  uint64_t serial_;

  // Guards all below. Working out a rule asks the module for others.
  mutable std::recursive_mutex mutex_;
  std::vector<Slot> slots_;  // open addressing, at most half full
  unsigned shift_;
  size_t used_ = 0;
  std::vector<ExpressionRule> expressions_;
  std::unordered_map<uint64_t, std::optional<int64_t>> frame_pointer_distances_;

  std::map<std::pair<uint64_t, unsigned>, SymbolicValue> registers_at_return_;
  std::unordered_map<uint64_t, FunctionExits> exits_;
  std::unordered_set<uint64_t> entrances_;
  std::map<std::string, std::optional<elf::ElfRange>> symbols_;

  // Each is opened on first use.
  std::optional<std::shared_ptr<Dwarf_CFI>> eh_frame_;
  std::optional<std::shared_ptr<Dwarf_CFI>> debug_frame_;
  std::optional<std::optional<elf::GoTable>> go_table_;
  std::optional<elf::FunctionExtents> extents_;
};

}  // namespace prof::unwinding
