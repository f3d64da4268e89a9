#include "collector/unwinding/generated/registered_frames.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "collector/unwinding/cfi_decoder.h"

namespace prof::unwinding {
namespace {

constexpr size_t kMaxRegisteredBytes = 64 << 20;
// What libelf and the containers need for each range.
constexpr size_t kBytesPerEntry = 512;
// They are searched one by one, and only the samples of one drain need them.
constexpr size_t kMaxWithdrawnEntries = 1024;

size_t cost_of(const FrameTable& table) {
  return table.size_in_bytes() + table.ranges().size() * kBytesPerEntry;
}

// An ELF file that loads the entries at the address, and holds nothing else.
std::unique_ptr<elf::ElfFile> file_around(std::string_view frames, uint64_t address) {
  struct Headers {
    Elf64_Ehdr file;
    Elf64_Phdr segment;
    std::array<Elf64_Shdr, 3> sections;
    std::array<char, 16> names;
  } headers{.names = {"\0.eh_frame"}};
  headers.file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                  .e_type = ET_EXEC,
                  .e_machine = shared::kElfMachine,
                  .e_version = EV_CURRENT,
                  .e_phoff = offsetof(Headers, segment),
                  .e_shoff = offsetof(Headers, sections),
                  .e_ehsize = sizeof(Elf64_Ehdr),
                  .e_phentsize = sizeof(Elf64_Phdr),
                  .e_phnum = 1,
                  .e_shentsize = sizeof(Elf64_Shdr),
                  .e_shnum = 3,
                  .e_shstrndx = 1};
  headers.segment = {PT_LOAD, PF_R, sizeof headers, address, address, frames.size(), frames.size(), 1};
  headers.sections[1] = {0, SHT_STRTAB, 0, 0, offsetof(Headers, names), headers.names.size()};
  headers.sections[2] = {1, SHT_PROGBITS, SHF_ALLOC, address, sizeof headers, frames.size()};
  return elf::ElfFile::from_bytes(
      std::string(reinterpret_cast<const char*>(&headers), sizeof headers).append(frames));
}

}  // namespace

std::shared_ptr<FrameTable> FrameTable::of_eh_frame(std::string_view bytes, uint64_t address) {
  auto table = std::make_shared<FrameTable>();
  table->file_ = file_around(bytes, address);
  if (!table->file_) return table;
  const elf::FunctionExtents extents = elf::read_function_extents(*table->file_);
  for (const auto& range : extents.ranges()) table->ranges_.push_back({{range.start}, {range.end}});
  return table;
}

std::shared_ptr<FrameTable> FrameTable::of_debug_frame(std::unique_ptr<elf::ElfFile> file) {
  auto table = std::make_shared<FrameTable>();
  table->file_ = std::move(file);
  table->frames_ = elf::open_debug_frame(*table->file_);
  for (const elf::ElfSection& section : table->file_->sections()) {
    if (table->frames_ && section.has_code_at(section.header.sh_addr))
      table->ranges_.push_back(section.range());
  }
  return table;
}

void FrameTable::move_by(uint64_t distance) {
  bias_ += distance;
  for (elf::ElfRange& range : ranges_) range = {{range.start.value + distance}, {range.end.value + distance}};
}

FrameRule FrameTable::rule_at(uint64_t address) {
  if (!frames_) frames_ = elf::open_eh_frame(*file_);
  const auto [known, is_new] = rules_.try_emplace(address);
  if (is_new) known->second = decode_cfi(frames_.get(), {address - bias_}, expressions_);
  return known->second;
}

void RegisteredFrames::add(const std::shared_ptr<FrameTable>& table, uint64_t key, int64_t since_ns) {
  withdraw(key, since_ns);
  if (++additions_ >= next_search_for_room_ && bytes_ + cost_of(*table) > kMaxRegisteredBytes)
    make_room(since_ns);
  for (const elf::ElfRange& range : table->ranges()) {
    withdraw(range, since_ns);
    if (range.start >= range.end ||
        (!uses_.contains(table.get()) && bytes_ + cost_of(*table) > kMaxRegisteredBytes))
      continue;
    if (uses_[table.get()].entries++ == 0) bytes_ += cost_of(*table);
    entries_[range.start.value] = {range.end.value, since_ns, INT64_MAX, table, additions_};
    if (key != 0) by_key_[uses_[table.get()].key = key] = table;
  }
}

// Nothing tells when the code of a jitdump is unloaded, so most of its old tables are for none.
void RegisteredFrames::make_room(int64_t time_ns) {
  std::vector<std::map<uint64_t, Entry>::iterator> keyless;
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    if (uses_.at(entry->second.table.get()).key == 0) keyless.push_back(entry);
  }
  std::ranges::sort(keyless, {}, [](const auto& entry) { return entry->second.last_use; });
  keyless.resize(keyless.size() / 2);
  for (const auto& entry : keyless) retire(entry, time_ns);
  // The search may have found little, and must not be made for every table.
  next_search_for_room_ = additions_ + entries_.size() / 8;
}

void RegisteredFrames::retire(std::map<uint64_t, Entry>::iterator entry, int64_t time_ns) {
  const FrameTable* table = entry->second.table.get();
  if (Use& use = uses_.at(table); --use.entries == 0) {
    bytes_ -= cost_of(*table);
    by_key_.erase(use.key);
    uses_.erase(table);
  }
  entry->second.until_ns = time_ns;
  if (withdrawn_.size() < kMaxWithdrawnEntries) withdrawn_.emplace_back(*entry);
  entries_.erase(entry);
}

void RegisteredFrames::withdraw(uint64_t key, int64_t time_ns) {
  const auto known = by_key_.extract(key);
  if (!known) return;
  for (const elf::ElfRange& range : known.mapped()->ranges()) {
    const auto entry = entries_.find(range.start.value);
    if (entry != entries_.end() && entry->second.table == known.mapped()) retire(entry, time_ns);
  }
}

void RegisteredFrames::withdraw(elf::ElfRange range, int64_t time_ns) {
  auto next = entries_.upper_bound(range.start.value);
  if (next != entries_.begin() && std::prev(next)->second.end > range.start.value) --next;
  while (next != entries_.end() && next->first < range.end.value) retire(next++, time_ns);
}

void RegisteredFrames::forget_withdrawn_before(int64_t time_ns) {
  std::erase_if(withdrawn_, [time_ns](const auto& entry) { return entry.second.until_ns < time_ns; });
}

FrameTable* RegisteredFrames::find(uint64_t address, int64_t time_ns) const {
  const auto covers = [&](uint64_t start, const Entry& entry) {
    return start <= address && address < entry.end && entry.since_ns <= time_ns && time_ns < entry.until_ns;
  };
  if (auto next = entries_.upper_bound(address); next != entries_.begin()) {
    if (--next; covers(next->first, next->second)) {
      next->second.last_use = additions_;
      return next->second.table.get();
    }
  }
  for (const auto& [start, entry] : withdrawn_) {
    if (covers(start, entry)) return entry.table.get();
  }
  return nullptr;
}

}  // namespace prof::unwinding
