#include "collector/unwinding/generated/gdb_frames.h"

#include "collector/base/clock.h"

namespace prof::unwinding {
namespace {

// Each entry costs a system call whenever the list changes. The newest come first.
constexpr size_t kMaxGdbEntries = 4096;
constexpr uint64_t kMaxGdbFileBytes = 16 << 20;
constexpr uint64_t kMaxGdbBytesPerPoll = 32 << 20;

template <class Value>
bool read_from_process(const CodeReader& read, uint64_t address, Value& value) {
  return read({address}, std::as_writable_bytes(std::span(&value, 1))) == sizeof value;
}

std::string copy_from_process(const CodeReader& read, uint64_t address, uint64_t size) {
  std::string bytes(size, '\0');
  bytes.resize(read({address}, std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

// Null if the file has no unwind information.
std::shared_ptr<FrameTable> table_in(std::unique_ptr<elf::ElfFile> file, const CodeReader& read) {
  if (!file) return nullptr;
  const elf::ElfSection* section = file->section(".eh_frame");
  if (section == nullptr) return FrameTable::of_debug_frame(std::move(file));
  const uint64_t address = section->header.sh_addr;
  // LLVM lists the file as it was before relocation, and has the finished entries in memory.
  const auto table =
      file->section(".rela.eh_frame") != nullptr
          ? FrameTable::of_eh_frame(copy_from_process(read, address, file->contents(section).size()), address)
          : FrameTable::of_eh_frame(file->contents(section), address);
  // LuaJIT counts addresses from the start of the code.
  const auto text = std::ranges::find(file->sections(), ".text", &elf::ElfSection::name);
  if (text != file->sections().end() && !table->ranges().empty() &&
      table->ranges().back().end.value <= text->header.sh_size) {
    table->move_by(text->header.sh_addr);
  }
  return table;
}

}  // namespace

void GdbFrames::poll(const AddressSpace& space, const CodeReader& read, RegisteredFrames& frames) {
  if (!read) return;
  if (std::exchange(space_version_, space.version()) != space.version()) {
    auto before = std::exchange(lists_, {});
    for (const CodeMapping& mapping : space.mappings()) {
      const std::optional<elf::ElfRange> descriptor =
          mapping.module ? mapping.module->find_symbol("__jit_debug_descriptor") : std::nullopt;
      if (!descriptor) continue;
      lists_.insert(before.extract(descriptor->start.value + mapping.bias));
      lists_.try_emplace(descriptor->start.value + mapping.bias);
    }
    // The libraries that kept these lists have been unloaded.
    for (const auto& [address, list] : before) {
      for (const auto& [entry, file] : list.files) frames.withdraw(entry, monotonic_now_ns());
    }
  }
  for (auto& [address, list] : lists_) {
    ListHead head{};
    if (read_from_process(read, address, head) && std::exchange(list.head, head) != head)
      follow(list, read, frames);
  }
}

void GdbFrames::follow(List& list, const CodeReader& read, RegisteredFrames& frames) {
  auto before = std::exchange(list.files, {});
  ListEntry entry{};
  uint64_t spent = 0;
  for (uint64_t address = list.head[2];
       address != 0 && list.files.size() < kMaxGdbEntries && !list.files.contains(address) &&
       read_from_process(read, address, entry);
       address = entry[0]) {
    const auto file = list.files[address] = {entry[2], entry[3]};
    // The entry of the last action may be a new one in the place of an old one.
    if (const auto known = before.extract(address);
        known && known.mapped() == file && address != list.head[1])
      continue;
    if (file.second > kMaxGdbFileBytes || (spent += file.second) > kMaxGdbBytesPerPoll) continue;
    const auto table =
        table_in(elf::ElfFile::from_bytes(copy_from_process(read, file.first, file.second)), read);
    if (table) frames.add(table, address, 0);
  }
  for (const auto& [address, file] : before) frames.withdraw(address, monotonic_now_ns());
}

}  // namespace prof::unwinding
