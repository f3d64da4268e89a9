#include "collector/unwinding/unwind_module.h"

#include <atomic>
#include <cstring>
#include <utility>

#include "collector/elf/byte_cursor.h"
#include "collector/unwinding/cfi_decoder.h"
#include "collector/unwinding/code_analysis.h"
#include "collector/unwinding/frame_size.h"
#include "collector/unwinding/go_frames.h"
#include "collector/unwinding/instruction.h"
#include "collector/unwinding/musl_roots.h"

namespace prof::unwinding {
namespace {

constexpr unsigned kFirstSlotBits = 4;  // most libraries are never sampled
// At 16 MB the table starts again, so that a long recording of a large program stays bounded.
constexpr size_t kMaxRuleSlots = size_t{1} << 19;
constexpr size_t kMaxExpressionRules = 1 << 14;

uint64_t next_module_serial() {
  static std::atomic<uint64_t> last{0};
  return ++last;
}

std::optional<elf::ElfRange> find_definition(const elf::ElfFile& file, const elf::ElfSection& table,
                                             std::string_view name, uint64_t most_bytes) {
  const elf::ElfSection* names = file.linked_section(&table);
  if (names == nullptr || std::max(table.header.sh_size, names->header.sh_size) > most_bytes)
    return std::nullopt;
  const std::string text = file.read_bytes(FileOffset{names->header.sh_offset}, names->header.sh_size);
  if (memmem(text.data(), text.size(), name.data(), name.size()) == nullptr) return std::nullopt;
  const std::string symbols = file.read_bytes(FileOffset{table.header.sh_offset}, table.header.sh_size);
  for (elf::ByteCursor cursor(symbols); cursor.ok();) {
    const auto symbol = cursor.read<Elf64_Sym>();
    if (symbol.st_shndx != SHN_UNDEF && elf::ByteCursor(text, symbol.st_name).read_string() == name)
      return elf::ElfRange{{symbol.st_value}, {symbol.st_value + symbol.st_size}};
  }
  return std::nullopt;
}

}  // namespace

std::shared_ptr<UnwindModule> UnwindModule::open(Descriptor file) {
  auto elf = elf::ElfFile::open(std::move(file), elf::ElfFile::Access::read);
  const bool runs_here =
      elf && elf->header().e_machine == shared::kElfMachine && elf->segment_of_type(PT_LOAD) != nullptr;
  return runs_here ? std::make_shared<UnwindModule>(std::move(elf)) : nullptr;
}

UnwindModule::UnwindModule(std::unique_ptr<elf::ElfFile> file)
    : file_(std::move(file)),
      serial_(next_module_serial()),
      slots_(size_t{1} << kFirstSlotBits),
      shift_(64 - kFirstSlotBits) {}

void UnwindModule::make_room() {
  const bool crowded = used_ * 2 >= slots_.size();
  if ((crowded && slots_.size() == kMaxRuleSlots) || expressions_.size() >= kMaxExpressionRules) {
    slots_.assign(slots_.size(), {});
    expressions_.clear();
    used_ = 0;
  } else if (crowded) {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
    --shift_;
    for (const Slot& slot : old) {
      if (slot.key != 0) slot_for(slot.key) = slot;
    }
  }
}

FrameRule UnwindModule::rule_at(ElfAddress pc, bool interrupted) {
  const std::lock_guard lock(mutex_);
  const uint64_t key = key_of(pc, interrupted);
  if (const Slot& slot = slot_for(key); slot.key == key) return slot.rule;
  make_room();
  return remember(key, work_out(pc, interrupted));
}

ExpressionRule UnwindModule::expressions_at(ElfAddress pc, bool interrupted) {
  const std::lock_guard lock(mutex_);
  // The caller's rule may be from before the table started again, so its index cannot be used.
  const FrameRule rule = rule_at(pc, interrupted);
  return rule.kind == RuleKind::expressions ? expressions_[rule.cfa_offset] : ExpressionRule();
}

bool UnwindModule::enters_generated_code(ElfAddress return_address) const {
  const std::lock_guard lock(mutex_);
  return entrances_.contains(return_address.value);
}

void UnwindModule::note_entrance(ElfAddress return_address) {
  const std::lock_guard lock(mutex_);
  entrances_.insert(return_address.value);
}

FrameRule UnwindModule::remember(uint64_t key, FrameRule rule) {
  rule.plain = rule.is_plain();
  ++used_;
  slot_for(key) = {key, rule};
  return rule;
}

FrameRule UnwindModule::analysed_rule_at(ElfAddress pc, bool interrupted) {
  const std::lock_guard lock(mutex_);
  const uint64_t key = key_of(pc, interrupted) - 1;  // one that rule_at() does not use
  if (key == 0) return {};
  if (const Slot& slot = slot_for(key); slot.key == key) return slot.rule;
  make_room();
  elf::CodeView code(*file_);
  return remember(key, analyse_function(code, pc.value, !interrupted));
}

SymbolicValue UnwindModule::register_at_return(ElfAddress pc, bool interrupted, unsigned number) {
  const std::lock_guard lock(mutex_);
  if (registers_at_return_.size() >= kMaxExpressionRules) registers_at_return_.clear();
  const auto [known, is_new] = registers_at_return_.try_emplace({key_of(pc, interrupted), number});
  if (is_new) {
    elf::CodeView code(*file_);
    known->second = analyse_register(code, pc.value, !interrupted, number);
  }
  return known->second;
}

FunctionExits UnwindModule::exits_of(elf::ElfRange function) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = exits_.try_emplace(function.start.value);
  if (is_new) {
    elf::CodeView code(*file_);
    known->second = find_exits(code, function,
                               [this](uint64_t address) { return cfi_rule_at({address}).is_entry_state(); });
  }
  return known->second;
}

std::optional<elf::ElfRange> UnwindModule::find_symbol(const std::string& symbol, uint64_t most_table_bytes) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = symbols_.try_emplace(symbol);
  std::optional<elf::ElfRange>& found = known->second;
  if (!is_new) return found;
  for (const elf::ElfSection& section : file_->sections()) {
    const uint32_t type = section.header.sh_type;
    if (!found && (type == SHT_DYNSYM || type == SHT_SYMTAB))
      found = find_definition(*file_, section, symbol,
                              type == SHT_DYNSYM ? kMaxSymbolTableBytes : most_table_bytes);
  }
  return found;
}

FrameRule UnwindModule::cfi_rule_at(ElfAddress address) {
  const std::lock_guard lock(mutex_);
  if (!eh_frame_) eh_frame_ = elf::open_eh_frame(*file_);
  const FrameRule rule = decode_cfi(eh_frame_->get(), address, expressions_);
  if (rule.kind != RuleKind::none) return rule;
  if (!debug_frame_) debug_frame_ = elf::open_debug_frame(*file_);
  return decode_cfi(debug_frame_->get(), address, expressions_);
}

const std::optional<elf::GoTable>& UnwindModule::go_table() {
  if (!go_table_) go_table_.emplace(elf::GoTable::open(*file_));
  return *go_table_;
}

FrameRule UnwindModule::work_out(ElfAddress pc, bool interrupted) {
  // A call may be the last instruction of its function.
  const ElfAddress inside{interrupted ? pc.value : pc.value - 1};
  elf::CodeView code(*file_);
  const bool after_call = !interrupted && call_before(code, pc.value);
  const bool planted = !interrupted && !after_call;

  if (go_table()) {
    if (const std::optional<FrameRule> rule = go_rule(*go_table(), inside, !interrupted)) return *rule;
  }

  FrameRule rule = cfi_rule_at(inside);
  if (rule.kind == RuleKind::none || rule.is_entry_state() || planted) {
    if (std::optional<FrameRule> known = known_stub_rule(code, pc.value, !interrupted)) {
      known->planted = planted;
      return *known;
    }
  }
  if ((rule.kind == RuleKind::none || rule.is_entry_state()) &&
      is_in_entry_code(code, file_->header().e_entry, inside.value)) {
    return FrameRule::of_kind(RuleKind::root);
  }
  if (rule.kind == RuleKind::none && after_call && is_musl_root(*file_, code, pc.value))
    return FrameRule::of_kind(RuleKind::root);
  if (!planted) {
    rule = rule.kind == RuleKind::none ? analyse_function(code, pc.value, !interrupted)
                                       : reconsider(rule, *this, code, pc.value, interrupted);
  }
  // Coroutine libraries plant the address of a function that declares itself a root.
  if (planted && rule.kind != RuleKind::root && cfi_rule_at(pc).kind == RuleKind::root) {
    return {.kind = RuleKind::root, .planted = true};
  }
  // If the file has been truncated, the absence of a call proves nothing.
  rule.can_be_returned_to = !planted || rule.kind == RuleKind::root || rule.interrupts_caller ||
                            (rule.kind != RuleKind::none && code.at(inside.value, 1).empty());
  return rule;
}

std::optional<elf::ElfRange> UnwindModule::function_at(ElfAddress address) {
  const std::lock_guard lock(mutex_);
  if (!extents_) extents_ = elf::read_function_extents(*file_);
  const auto* found = extents_->find(address.value);
  if (found != nullptr) return elf::ElfRange{{found->start}, {found->end}};
  const std::optional<elf::GoFunction> function =
      go_table() ? go_table()->function_at(address) : std::nullopt;
  return function ? std::optional(function->range) : std::nullopt;
}

bool UnwindModule::has_shared_entry(ElfAddress address) {
  const std::optional<elf::ElfRange> function = function_at(address);
  const FrameRule first = function ? cfi_rule_at(function->start) : FrameRule{};
  return first.kind == RuleKind::offsets && !first.is_entry_state();
}

std::optional<int64_t> UnwindModule::frame_pointer_distance(ElfAddress pc, bool interrupted) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = frame_pointer_distances_.try_emplace(key_of(pc, interrupted));
  if (!is_new) return entry->second;
  const std::optional<elf::ElfRange> function =
      function_at(ElfAddress{interrupted ? pc.value : pc.value - 1});
  if (function && cfi_rule_at(function->start).is_entry_state()) {
    elf::CodeView code(*file_);
    entry->second = fixed_frame_size(code, *function, pc.value, interrupted);
  }
  return entry->second;
}

}  // namespace prof::unwinding
